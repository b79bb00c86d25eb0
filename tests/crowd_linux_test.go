package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// Every session, on a connection of its own, has a turn with one command, all at once, on a new host.
// Memory is the host's peak, and the PSS of its whole tree when the last turn has ended.
func BenchmarkCrowdOfSessions(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var peak, tree int
			for b.Loop() {
				b.StopTimer()
				h := Start(b)
				h.Model.Always(func(request Request) Reply {
					if request.Messages[len(request.Messages)-1].Role == "tool" {
						return Say("done")
					}
					return Calls(Shell("echo hello"))
				})
				sessions := make([]*Session, count)
				b.StartTimer()
				for i := range sessions {
					sessions[i] = h.Session()
				}
				for _, s := range sessions {
					s.Submit("go")
				}
				for _, s := range sessions {
					Contains(b, s.Result().Output, "hello")
					Equal(b, "status", s.End().Status, wire.TurnComplete)
				}
				b.StopTimer()
				_, status, _ := strings.Cut(procFile(h.PID, "status"), "VmHWM:")
				_, err := fmt.Sscan(status, &peak)
				Must(b, err)
				tree = kilobytes("Pss", processTree(h.PID)...)
				Must(b, h.Stdin.Close())
				h.Wait()
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/session")
			b.ReportMetric(float64(peak)/1024, "host-peak-MiB")
			b.ReportMetric(float64(tree)/1024, "tree-MiB")
		})
	}
}

// A reply of 2,000 pieces, until every viewer that reads has all of it. One more viewer reads nothing.
func BenchmarkCrowdOfViewers(b *testing.B) {
	pieces := slices.Repeat([]string{"a few words "}, 2000)
	for _, count := range []int{1, 10, 100} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			h := Start(b)
			h.Model.Always(func(Request) Reply { return Say(pieces...) })
			viewers := []*Session{h.Session()}
			for len(viewers) < count {
				viewers = append(viewers, h.Resume(viewers[0].SessionID))
			}
			stalledViewer(h, viewers[0].SessionID)
			before := cpuMilliseconds(b, h.PID)
			for b.Loop() {
				viewers[0].Submit("go")
				for _, viewer := range viewers {
					Equal(b, "bytes of the reply", len(viewer.End().Text), len(pieces)*len(pieces[0]))
					viewer.Seen = nil
				}
			}
			b.ReportMetric(float64(cpuMilliseconds(b, h.PID)-before)/float64(b.N), "host-cpu-ms/op")
			b.ReportMetric(float64(kilobytes("Pss", h.PID))/1024, "host-MiB")
		})
	}
}

func cpuMilliseconds(t testing.TB, pid int) int {
	const millisecondsPerTick = 10
	stat := procFile(pid, "stat")
	var user, system int
	_, err := fmt.Sscan(strings.Join(strings.Fields(stat[strings.LastIndex(stat, ")")+1:])[11:13], " "), &user, &system)
	Must(t, err)
	return (user + system) * millisecondsPerTick
}
