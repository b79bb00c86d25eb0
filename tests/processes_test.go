//go:build unix

package tests

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// escapees starts four sleeps, three of which try to get away.
const escapees = "setsid sleep 302 & nohup sleep 302 >/dev/null 2>&1 & (sleep 302 &); sleep 302"

func startEscapees(h *Host) *Session {
	s := h.Create(wire.CreateParams{Yolo: true})
	s.Start(Shell(escapees))
	h.AwaitProcesses("sleep 302", 4)
	return s
}

func awaitNoProcesses(w *World) {
	w.T.Helper()
	w.AwaitProcesses("", 0)
}

func TestNoProcessOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.AddPuppet(Puppet{})
	h := w.Serve()
	s := h.Create(wire.CreateParams{Yolo: true})
	s.Run(Tool("search_files", Args{"pattern": "x"}))
	s.Run(Shell("sleep 303 &"))
	startEscapees(h)
	Equal(t, "keepers are among the processes", len(w.PIDs("sidecar __keeper")) > 0, true)
	h.Signal(syscall.SIGKILL)
	awaitNoProcesses(w)
}

func TestNoProcessOutlivesAKilledHostAndPlugin(t *testing.T) {
	t.Parallel()
	h := Start(t)
	startEscapees(h)
	plugin := h.AwaitProcesses("sidecar __plugin terminal", 1)[0]
	Must(t, errors.Join(syscall.Kill(plugin, syscall.SIGSTOP), syscall.Kill(h.PID, syscall.SIGKILL), syscall.Kill(plugin, syscall.SIGKILL)))
	awaitNoProcesses(h.World)
}

func TestACleanStopEndsEverythingAndRecordsTheTurn(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*Host) int{
		"SIGINT":  func(h *Host) int { return h.Signal(syscall.SIGINT) },
		"SIGTERM": func(h *Host) int { return h.Signal(syscall.SIGTERM) },
		"stdin":   func(h *Host) int { _ = h.Stdin.Close(); return h.Wait() },
	} {
		t.Run(name, func(t *testing.T) {
			h := Start(t)
			s := startEscapees(h)
			Equal(t, "exit code", stop(h), 0)
			Equal(t, "processes left", fmt.Sprint(h.Processes()), "[]")
			Equal(t, "the socket is left", h.Exists(h.Home+"/gateway.sock"), false)
			Equal(t, "what the viewer heard", s.End().Status, wire.TurnInterrupted)

			after := h.Serve().Resume(s.SessionID).Snapshot
			Equal(t, "pending", len(after.Pending), 0)
			Contains(t, after.Messages[1].Content, interruptedMark)
		})
	}
}

func TestAKilledPluginTakesItsCommandsAlongAndIsNotReplayed(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{Yolo: true})
	s.Run(Shell("mkdir nested && cd nested && export KEPT=yes"))
	s.Start(Shell("echo ran >> ../log; " + escapees))
	h.AwaitProcesses("sleep 302", 4)
	Must(t, syscall.Kill(h.PIDs("sidecar __plugin terminal")[0], syscall.SIGKILL))
	Contains(t, s.Result().Error, "stopped during the call")
	s.End()
	h.AwaitProcesses("sleep 302", 0)

	Equal(t, "the shell after a restart", s.Run(Shell(`printf '%s %s' "$KEPT" "${PWD##*/}"`)).Output, "yes nested")
	Equal(t, "runs", h.Read("log"), "ran\n")
}

func TestAnInterruptOrATimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := startEscapees(h)
	s.Interrupt()
	s.End()
	Equal(t, "left after an interrupt", len(h.PIDs("sleep 302")), 0)

	result := s.Run(Tool("terminal", Args{"command": "echo begun; " + escapees, "timeout": 1}))
	Equal(t, "exit code", result.ExitCode, 124)
	Contains(t, result.Output, "begun", "[Command timed out after 1s]")
	Equal(t, "left after a timeout", len(h.PIDs("sleep 302")), 0)
}

func TestWhatACommandLeavesBehindIsAJobOfItsSession(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	Equal(t, "output", s.Run(Shell("sleep 304 & printf returned")).Output[:8], "returned")
	jobs := Do(s.Client, wire.ProcessList, s.SessionRef).Processes
	if len(jobs) != 1 || jobs[0].Status != "running" {
		t.Fatalf("jobs: %+v", jobs)
	}
	other := h.Session()
	Equal(t, "another session's jobs", len(Do(other.Client, wire.ProcessList, other.SessionRef).Processes), 0)
	Equal(t, "kill", s.Run(Tool("process", Args{"action": "kill", "session_id": jobs[0].ID})).Status, "killed")
	Equal(t, "sleeps left", len(h.PIDs("sleep 304")), 0)
}

func TestPluginsStartOnDemandEvenAfterTheBinaryIsGone(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Binary = w.UserHome + "/sidecar"
	Must(t, exec.Command("cp", Binary, w.Binary).Run())
	s := w.Serve().Session()
	s.Submit("hi")
	s.End()
	Equal(t, "plugins before any call", len(w.PIDs("sidecar __")), 0)
	Must(t, os.Remove(w.Binary))
	Equal(t, "output", s.Run(Shell("printf ok")).Output, "ok")
}
