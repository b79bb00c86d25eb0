package tests

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const noopArgument = "serve-noop"

// The test binary doubles as a third party's plugin whose tool does nothing.
func init() {
	if len(os.Args) > 1 && os.Args[1] == noopArgument {
		p := &sdk.Plugin{Name: "noop"}
		sdk.Add(p, sdk.Tool[struct{}]{Name: "noop", Run: func(context.Context, *sdk.Call, struct{}) (any, error) { return "ok", nil }})
		p.Serve()
	}
}

type timings []time.Duration

func (all *timings) add(step func()) { *all = append(*all, timed(step)()) }

func (all timings) median() time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }

func (all timings) report(b *testing.B, name string) {
	b.ReportMetric(all.median().Seconds()*1000, name+"-ms")
}

// beside times work and its floor in turns, so that other load on the machine
// falls on both, and reports their medians.
func beside(b *testing.B, work, floor func() time.Duration) {
	work() // starts the plugin
	var works, floors timings
	for b.Loop() {
		works, floors = append(works, work()), append(floors, floor())
	}
	b.ReportMetric(float64(works.median()), "ns/op")
	b.ReportMetric(float64(floors.median()), "floor-ns/op")
	b.ReportMetric(float64(works.median())/float64(floors.median()), "x-floor")
}

func timed(f func()) func() time.Duration {
	return func() time.Duration {
		started := time.Now()
		f()
		return time.Since(started)
	}
}

// From a client's tool.call to the end of its turn. The target is twice the floor.
func BenchmarkExecuteCode(b *testing.B) {
	for name, code := range map[string]string{"pass": "pass", "import": "import sidecar_tools"} {
		b.Run(name, func(b *testing.B) {
			w, python := pythonWorld(b), realPython(b)
			s := w.Serve().Create(wire.CreateParams{Yolo: true})
			beside(b, timed(func() { Equal(b, "status", s.Run(pythonCall(code)).Status, "success") }), timed(func() {
				bare := exec.Command(python, "-c", "pass")
				bare.Dir, bare.Env = w.Project, w.Env
				Must(b, bare.Run())
			}))
		})
	}
}

// One call among many in a reply, from the result before it to its own, as a client
// sees them. The floor is one gRPC round trip and the two commits that record a call.
// The target is three times that.
func BenchmarkNoOpCall(b *testing.B) {
	const calls = 50
	self, err := os.Executable()
	Must(b, err)
	w := NewWorld(b)
	w.Configure("[plugins.noop]\ncommand = [%q, %q]\n[[approvals.allow]]\ntool = \"noop\"", self, noopArgument)
	c := w.Serve()

	plugin, err := launch.Start(b.Context(), "noop", exec.Command(self, noopArgument), w.Home, hclog.NewNullLogger())
	Must(b, err)
	defer plugin.Stop()
	db, err := sql.Open("sqlite", filepath.Join(w.Home, "floor.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
	Must(b, err)
	defer func() { _ = db.Close() }()
	_, err = db.Exec("CREATE TABLE rows (text TEXT)")
	Must(b, err)
	insert, err := db.Prepare("INSERT INTO rows VALUES (?)")
	Must(b, err)

	beside(b, func() time.Duration {
		w.Model.Script(Calls(slices.Repeat([]Call{Tool("noop", nil)}, 1+calls)...))
		s := c.Session()
		defer s.Close()
		s.Submit("go")
		s.Result()
		started := time.Now()
		for range calls {
			Equal(b, "result", Await(s.Client, wire.ToolComplete).ResultText, "ok")
		}
		took := time.Since(started)
		s.End()
		return took / calls
	}, func() time.Duration {
		started := time.Now()
		for range calls {
			_, err := plugin.EndSession(b.Context(), &pluginpb.SessionRef{})
			Must(b, err)
			for range 2 {
				_, err = insert.Exec(strings.Repeat("x", 300))
				Must(b, err)
			}
		}
		return time.Since(started) / calls
	})
}

func TestAGigabyteOfOutputLeavesTheHostSmall(t *testing.T) {
	t.Parallel()
	const size = 1_000_000_000
	maxMegabytes := 100
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		maxMegabytes *= 2 // the race detector more than doubles the host's memory
	}
	h := Start(t)
	s := h.Create(wire.CreateParams{Yolo: true})
	started := time.Now()
	result := s.Run(Shell(fmt.Sprintf("yes 'a line of ordinary output, about as long as a log has them' | head -c %d; echo end", size-4)))
	Contains(t, result.Output, fmt.Sprint(size, " bytes in all"), "end\n")

	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(h.Read(fmt.Sprintf("/proc/%d/status", h.PID)))
	if peak == nil {
		t.Skip("a process's peak memory is read from Linux's /proc")
	}
	kilobytes, err := strconv.Atoi(peak[1])
	Must(t, err)
	megabytes := kilobytes * 1024 / 1_000_000
	t.Logf("%v, with the host's peak at %d MB", time.Since(started).Round(time.Millisecond), megabytes)
	if megabytes >= maxMegabytes {
		t.Errorf("the host's peak was %d MB, want under %d", megabytes, maxMegabytes)
	}
}
