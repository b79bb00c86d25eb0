package tests

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

var flatTurns = flag.Int("turns", 60, "how many turns TestUseStaysFlat runs after its warm-up")

const turnsPerSession = 5

var flatRoles = []string{"serve", "__plugin terminal", "__plugin files"}

// footprint is one process at rest.
type footprint struct{ goroutines, descriptors, anonymousKB int }

// Counting goroutines ends a process, so one host is measured after a warm-up and another after the whole run.
func TestUseStaysFlat(t *testing.T) {
	t.Parallel()
	warmUp := max(20, *flatTurns/10)
	early, late := footprintsAfter(t, warmUp), footprintsAfter(t, warmUp+*flatTurns)
	for _, role := range flatRoles {
		a, b := early[role], late[role]
		t.Logf("%s: %+v after %d turns, %+v after %d more", role, a, warmUp, b, *flatTurns)
		if a.goroutines == 0 || b.goroutines > a.goroutines+5 || b.descriptors > a.descriptors+5 {
			t.Errorf("%s: goroutines or descriptors grow", role)
		}
		if warmUp >= 500 && b.anonymousKB > a.anonymousKB+4<<10 { // before that, caches are still filling
			t.Errorf("%s: memory grows", role)
		}
	}
}

func footprintsAfter(t *testing.T, turns int) map[string]footprint {
	h := Start(t)
	h.Model.Always(func(request Request) Reply {
		last := request.Messages[len(request.Messages)-1]
		if last.Role == "tool" {
			return Say("that ", "is ", "done")
		}
		return Calls(map[string]Call{
			"0": Shell("echo $RANDOM > a"), "1": write("b", fmt.Sprint(len(request.Body))), "2": Shell("rm -rf absent"),
			"3": Tool("read_file", Args{"path": "b"}), "4": Shell("sleep 601 &"),
		}[last.Text()])
	})
	desktop := h.Connect() // stays, and sees every session come and go
	go func() {
		for err := error(nil); err == nil; {
			_, err = desktop.Next(t.Context())
		}
	}()
	const readings = 4 // the least counts, since each falls somewhere between two collections
	var left atomic.Int64
	var users sync.WaitGroup
	left.Store(int64(turns/turnsPerSession - readings))
	for range min(8, 1+*flatTurns/1000) {
		users.Go(func() {
			for left.Add(-1) >= 0 && !t.Failed() {
				useAndDelete(h, desktop)
			}
		})
	}
	users.Wait()
	Eventually(t, "the spare keepers have ended", func() bool { return len(processTree(h.PID)) <= len(flatRoles)+2 })
	descriptors, memory := map[string][]int{}, map[string][]int{}
	for range readings {
		useAndDelete(h, desktop)
		for _, role := range flatRoles {
			pid := pidOf(h, role)
			descriptors[role], memory[role] = append(descriptors[role], countDescriptors(pid)), append(memory[role], kilobytes("Anonymous", pid))
		}
	}
	found := map[string]footprint{}
	for role, dump := range goroutineDumps(h) {
		goroutines := strings.Count(dump, "created by ") - strings.Count(dump, "created by runtime.")
		found[role] = footprint{goroutines, slices.Min(descriptors[role]), slices.Min(memory[role])}
	}
	return found
}

func useAndDelete(h *Host, desktop *Client) {
	s := withCheckpoints(h)
	defer s.Close()
	Do(desktop, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID})
	for turn := range turnsPerSession {
		if s.Submit(fmt.Sprint(turn)); turn == 2 {
			s.Answer(s.Card(), wire.Once)
		}
		Equal(h.T, "status", s.End().Status, wire.TurnComplete)
	}
	s.Mutate("delete", Args{})
	h.Model.Forget()
}

// goroutineDumps ends each process with SIGQUIT. The host is frozen meanwhile, so that it still has its connections to the plugins.
func goroutineDumps(h *Host) map[string]string {
	dumps := map[string]string{}
	Must(h.T, syscall.Kill(h.PID, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(h.PID, syscall.SIGCONT) }()
	Eventually(h.T, "the host is frozen", func() bool { return strings.Contains(procFile(h.PID, "stat"), ") T ") })
	for _, role := range flatRoles[1:] {
		pid := pidOf(h, role)
		stderr, err := os.Open(fmt.Sprintf("/proc/%d/fd/2", pid)) // the other end of its pipe
		Must(h.T, err)
		Must(h.T, errors.Join(stderr.SetReadDeadline(time.Now().Add(Patience)), syscall.Kill(pid, syscall.SIGQUIT)))
		dump, err := io.ReadAll(stderr)
		Must(h.T, errors.Join(err, stderr.Close()))
		dumps[role] = string(dump)
	}
	Must(h.T, syscall.Kill(h.PID, syscall.SIGQUIT))
	h.Signal(syscall.SIGCONT)
	dumps["serve"] = h.Stderr()
	return dumps
}

// countDescriptors leaves out the terminal's cache of sandbox rules, which a short run is still filling.
func countDescriptors(pid int) int {
	const maxCachedRulesets = 16
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	rulesets := 0
	for _, link := range open {
		if target, _ := os.Readlink(link); strings.Contains(target, "landlock-ruleset") {
			rulesets++
		}
	}
	return len(open) - min(rulesets, maxCachedRulesets)
}

func pidOf(h *Host, role string) int {
	if role == "serve" {
		return h.PID
	}
	return h.AwaitProcesses("sidecar "+role, 1)[0]
}
