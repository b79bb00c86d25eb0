package tests

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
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
	descriptors, memory := map[string][]int{}, map[string][]int{}
	for left := turns/turnsPerSession - 1; left >= 0; left-- {
		s := withCheckpoints(h)
		Do(desktop, wire.SessionResume, wire.ResumeParams{SessionID: s.SessionID})
		for turn := range turnsPerSession {
			if s.Submit(fmt.Sprint(turn)); turn == 2 {
				s.Answer(s.Card(), wire.Once)
			}
			Equal(t, "status", s.End().Status, wire.TurnComplete)
		}
		s.Mutate("delete", Args{})
		s.Close()
		for desktop.Event().Type != wire.SessionUpdated.Type {
			desktop.Seen = nil
		}
		h.Model.Forget()
		if left < 20 { // the least of several readings, since each falls somewhere between two collections
			for _, role := range flatRoles {
				pid := pidOf(h, role)
				open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
				Must(t, err)
				descriptors[role], memory[role] = append(descriptors[role], len(open)), append(memory[role], kilobytes("Anonymous", pid))
			}
		}
	}
	found := map[string]footprint{}
	for role, dump := range goroutineDumps(h) {
		goroutines := strings.Count(dump, "created by ") - strings.Count(dump, "created by runtime.")
		found[role] = footprint{goroutines, slices.Min(descriptors[role]), slices.Min(memory[role])}
	}
	return found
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

func pidOf(h *Host, role string) int {
	if role == "serve" {
		return h.PID
	}
	return h.AwaitProcesses("sidecar "+role, 1)[0]
}
