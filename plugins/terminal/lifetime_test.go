//go:build linux

package terminal_test

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

func TestInterruptEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	h := start(t)
	r := h.interrupt(escapees + "sleep 60")
	if r.ExitCode != 130 || !r.Interrupted || !r.Failed || !strings.HasPrefix(r.Output, "ready\n") || !strings.HasSuffix(r.Output, "[Command interrupted]") {
		t.Errorf("got %v", r.Result)
	}
	if n := h.escapeesAlive(); n != 0 {
		t.Errorf("%d processes are left", n)
	}
}

func TestInterruptAllowsCleanupButNoFurtherCommand(t *testing.T) {
	t.Parallel()
	r := start(t).interrupt(`bash -c 'trap "echo cleaned; exit 0" INT; echo ready; while :; do :; done'; echo went on`)
	if r.Output != "ready\ncleaned\n[Command interrupted]" {
		t.Errorf("got %v", r.Result)
	}
}

func TestTimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	h := start(t)
	r := h.terminal(args{"command": escapees + "sleep 60", "timeout": 2})
	if r.ExitCode != 124 || r.Interrupted || !r.Failed || !strings.HasPrefix(r.Output, "ready\n") || !strings.HasSuffix(r.Output, "\n[Command timed out after 2s]") {
		t.Errorf("got %v", r.Result)
	}
	if n := h.escapeesAlive(); n != 0 {
		t.Errorf("%d processes are left", n)
	}
}

func TestLeftoversBecomeAJobThatEndsWithItsOwner(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(h host, id string){
		"kill":        func(h host, id string) { h.act("kill", id) },
		"plugin stop": func(h host, _ string) { h.Stop() },
		"session end": func(h host, _ string) {
			if _, err := h.EndSession(h.t.Context(), &pluginpb.SessionRef{SessionId: "session"}); err != nil {
				h.t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			r := h.run(escapees)
			if listed := h.act("list", "").Processes; r.Failed || len(listed) != 1 || listed[0].JobID != r.JobID || !alive(listed[0].PID) {
				t.Fatalf("got %v and the jobs %v", r.Result, listed)
			}
			h.interrupt("echo ready; sleep 60")
			if _, err := h.EndSession(t.Context(), &pluginpb.SessionRef{SessionId: "other"}); err != nil {
				t.Fatal(err)
			}
			if n := h.escapeesAlive(); n != 5 {
				t.Errorf("only %d processes outlived another call and another session", n)
			}
			end(h, r.JobID)
			if n := h.escapeesAlive(); n != 0 {
				t.Errorf("%d processes are left", n)
			}
		})
	}
}

func TestNothingSurvivesAKilledPlugin(t *testing.T) {
	t.Parallel()
	h := start(t)
	var keepers []int
	h.whenReady(func() {
		keepers = h.keepers()
		_ = syscall.Kill(h.PID(), syscall.SIGKILL)
	})
	if result, err := h.Run(t.Context(), h.Request("terminal", args{"command": escapees + "sleep 60"}), h.Handler); err == nil {
		t.Fatalf("got %v from a killed plugin", result)
	}
	eventually(t, "nothing is left", func() bool { return h.escapeesAlive() == 0 && !alive(keepers[0]) })
}

func TestNothingSurvivesItsKeeper(t *testing.T) {
	t.Parallel()
	// $PPID is the keeper.
	for signal, code := range map[string]int{"KILL": 137, "TERM": 137, "STOP": 124} {
		t.Run(signal, func(t *testing.T) {
			t.Parallel()
			h := start(t)
			bystander := h.background("sleep 60")
			if r := h.terminal(args{"command": escapees + "kill -" + signal + " $PPID; sleep 60", "timeout": 3}); r.ExitCode != code {
				t.Errorf("got %v", r.Result)
			}
			if n := h.escapeesAlive(); n != 0 {
				t.Errorf("%d processes are left", n)
			}
			if r := h.act("poll", bystander); r.Status != "running" || !alive(r.PID) {
				t.Errorf("another keeper's job: %v", r.Result)
			}
			eventually(t, "commands run again", func() bool { return h.run("echo again").Output == "again\n" })
		})
	}
}

func TestBurstSharesKeepersAndTheSurplusExits(t *testing.T) {
	t.Parallel()
	h := start(t)
	var calls sync.WaitGroup
	for range 50 {
		calls.Go(func() {
			if r := h.run("echo $PPID >>keepers; echo done"); r.Output != "done\n" {
				t.Errorf("got %v", r.Result)
			}
		})
	}
	calls.Wait()
	listed, _ := os.ReadFile(h.Context.Project + "/keepers")
	used := map[string]bool{}
	for pid := range strings.FieldsSeq(string(listed)) {
		used[pid] = true
	}
	t.Logf("50 calls used %d keepers", len(used))
	if len(used) == 0 || len(used) > 40 {
		t.Fail()
	}
	eventually(t, "one keeper is left", func() bool { return len(h.keepers()) == 1 })
}
