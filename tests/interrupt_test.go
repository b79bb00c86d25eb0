package tests

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const interruptedMark = "[Command interrupted]"

// awaitOutput reads events until a running call has printed text.
func awaitOutput(s *Session, text string) {
	s.T.Helper()
	for printed := ""; !strings.Contains(printed, text); {
		printed += Await(s.Client, wire.ToolOutput).Text
	}
}

func TestAnInterruptStopsTheCommandAndTheCallsAfterIt(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("echo begun; sleep 300; touch finished"), Shell("touch later"), Tool("read_file", Args{"path": "x"})))
	s := h.Session()
	s.Submit("go")
	awaitOutput(s, "begun")
	h.AwaitProcesses("sleep 300", 1)
	s.Interrupt()

	result := s.Result()
	Equal(t, "exit code", result.ExitCode, 130)
	Contains(t, result.Output, "begun", interruptedMark)
	Equal(t, "sleeps left", len(h.PIDs("sleep 300")), 0)
	for range 2 {
		skipped := s.Result()
		Equal(t, "a later call", skipped.Status+" "+skipped.Reason, "blocked interrupted")
	}
	end := s.End()
	Equal(t, "end", end.Status+" "+end.Outcome, "interrupted cancelled")
	Equal(t, "anything more ran", h.Exists("finished") || h.Exists("later"), false)

	s.Submit("go on") // the model checks the history
	Equal(t, "the next turn", s.End().Status, wire.TurnComplete)
}

func TestACommandThatIgnoresTheSignalIsKilled(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{Yolo: true})
	s.Start(Shell("trap '' INT TERM; sleep 301"))
	h.AwaitProcesses("sleep 301", 1)
	s.Interrupt()
	Equal(t, "exit code", s.Result().ExitCode, 130)
	Equal(t, "sleeps left", len(h.PIDs("sleep 301")), 0)
}

// A call is recorded just before its release, so a locked database holds it between the two.
func TestAnInterruptBetweenApprovalAndReleaseLetsThatCallAloneFinish(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("first"), risky("second")))
	s := h.Create(wire.CreateParams{BatchApprovals: true})
	s.Submit("go")
	first, second := s.Card(), s.Card()
	release := h.HoldDatabase()
	s.Answer(first, wire.Once)
	s.Answer(second, wire.Once)
	s.Interrupt()
	release()

	result := s.Result()
	Equal(t, "exit code", result.ExitCode, 0)
	Contains(t, result.Approval, "approved by the user.")
	Equal(t, "the second call", s.Result().Reason, wire.CallInterrupted)
	Equal(t, "the turn", s.End().Status, wire.TurnInterrupted)
	Equal(t, "what ran", [2]bool{h.Exists("first"), h.Exists("second")}, [2]bool{true, false})
	Equal(t, "model requests", len(h.Model.Requests()), 1)
}

func TestASecondInterruptKillsACallThatHadACleanSlate(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Start(Shell("rm -rf absent; echo begun; sleep 300"))
	card := s.Card()
	release := h.HoldDatabase()
	s.Answer(card, wire.Once)
	s.Interrupt()
	release()
	awaitOutput(s, "begun")
	s.Interrupt()

	result := s.Result()
	Equal(t, "exit code", result.ExitCode, 130)
	Equal(t, "note", result.Approval, "Command required approval (recursive delete) and was approved by the user, then interrupted.")
}

func TestAnInterruptInMiddlewareIsNotCleared(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	gate := w.NewGate()
	w.AddPuppet(Puppet{Wrap: gate.Pass})
	s := w.Serve().Session()
	s.Start(risky("log"))
	s.Answer(s.Card(), wire.Once)
	gate.Reached()
	s.Interrupt()
	gate.Open()

	result := s.Result()
	Equal(t, "exit code", result.ExitCode, 130)
	Contains(t, result.Approval, "then interrupted.")
	Equal(t, "ran", w.Exists("log"), false)
}

func TestACallThatNobodyApprovedGetsNoCleanSlate(t *testing.T) {
	t.Parallel()
	for name, yolo := range map[string]bool{"policy": false, "yolo": true} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			gate := w.NewGate()
			w.AddPuppet(Puppet{Hook: gate.Pass})
			s := w.Serve().Create(wire.CreateParams{Yolo: yolo})
			s.Start(Shell("touch ran"))
			gate.Reached()
			s.Interrupt()
			gate.Open()

			result := s.Result()
			Equal(t, "result", fmt.Sprint(result.ExitCode, " ", result.Output), "130 "+interruptedMark)
			Equal(t, "ran", w.Exists("ran"), false)
		})
	}
}

func TestAnAllowedCallDoesNotInheritItsNeighboursCleanSlate(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("touch allowed"), risky("approved")))
	s := h.Create(wire.CreateParams{BatchApprovals: true})
	s.Submit("go")
	card := s.Card()
	release := h.HoldDatabase()
	s.Answer(card, wire.Once)
	s.Interrupt()
	release()
	Equal(t, "exit code", s.Result().ExitCode, 130)
	s.End()
	Equal(t, "anything ran", h.Exists("allowed") || h.Exists("approved"), false)
}

func TestExiting130IsNotAnInterrupt(t *testing.T) {
	t.Parallel()
	_, result := Start(t).Session().RunAnswering(Shell("rm -rf absent; exit 130"), wire.Once)
	Equal(t, "exit code", result.ExitCode, 130)
	Contains(t, result.Approval, "approved by the user.")
	Lacks(t, result.ResultText, "interrupted")
}

func TestAFailureToStartIsRetried(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	var attempts atomic.Int32
	w.AddPuppet(Puppet{Trusted: true, Run: func(Cue) Move {
		return Move{Result: &sdk.Result{Text: "knock", NotStarted: attempts.Add(1) < 3}}
	}})
	s := w.Serve().Session()
	Equal(t, "failed", s.Run(Tool("pretend", Args{"command": "ls"})).IsError, false)
	Equal(t, "attempts", attempts.Load(), 3)
	Equal(t, "notices", len(All(s.Client, wire.StatusUpdate)), 2)
}

func TestAnInterruptBetweenAttemptsIsNotCleared(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	gate := w.NewGate()
	var attempts atomic.Int32
	w.AddPuppet(Puppet{Trusted: true, Run: func(cue Cue) Move {
		attempts.Add(1)
		gate.Pass(cue)
		return Move{Result: &sdk.Result{Text: "not reachable yet", NotStarted: true}}
	}})
	s := w.Serve().Session()
	s.Start(Tool("pretend", Args{"command": "rm -rf absent"}))
	s.Answer(s.Card(), wire.Once)
	gate.Reached()
	s.Interrupt()
	gate.Open()
	Equal(t, "exit code", s.Result().ExitCode, 130)
	Equal(t, "attempts", attempts.Load(), 1)
}

func TestAnInterruptedReplyKeepsItsTextAndTheQueueGoesOn(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Stall("Half a tho", nil, nil))
	s := h.Session()
	s.Submit("first")
	Await(s.Client, wire.MessageDelta)
	s.Submit("second")
	s.Refused(wire.StaleGeneration, "session.interrupt", Args{"session_id": s.SessionID, "execution_generation": 7})
	s.Interrupt()
	end := s.End()
	Equal(t, "end", end.Status+": "+end.Text, "interrupted: Half a tho")
	Equal(t, "the queued turn", s.End().Status, wire.TurnComplete)
	Equal(t, "what the model had said", h.Model.Last().Messages[2].Text(), "Half a tho")

	idle := Do(s.Client, wire.SessionInterrupt, wire.InterruptParams{SessionRef: s.SessionRef, ExecutionGeneration: new(int64(2))})
	Equal(t, "state", idle.ExecutionState, "idle")
}

func TestASlowRequestDelaysNoPingAnswerOrInterrupt(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Start(risky("log"))
	card := s.Card()

	socket := dialRaw(t, h)
	socket.call(1, "session.resume", Args{"session_id": s.SessionID})
	socket.reply()
	release := h.HoldDatabase()
	socket.call(2, "session.create", nil)
	socket.call(3, "approval.respond", s.Response(card, wire.Once))
	socket.call(4, "session.interrupt", s.SessionRef)
	socket.call(5, "gateway.ping", nil)
	var order []string
	for range 3 {
		order = append(order, string(socket.reply().ID))
	}
	release()
	order = slices.DeleteFunc(append(order, string(socket.reply().ID)), func(id string) bool { return id == "5" })
	Equal(t, "replies besides the ping", strings.Join(order, " "), "3 4 2")
	Equal(t, "the answer came before the interrupt", s.Result().ExitCode, 0)
}
