package tests

import (
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

// fillDisk makes every write of the host to a file fail, until free is called.
func fillDisk(h *Host) (free func()) {
	limit := func(bytes uint64) {
		Must(h.T, unix.Prlimit(h.PID, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(1)
	return func() { limit(unix.RLIM_INFINITY) }
}

func TestOnAFullDiskNoCallRunsUnrecorded(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a"), Shell("touch b")))
	s := h.Session()
	s.Submit("go")
	card := s.Card()
	free := fillDisk(h)
	s.Answer(card, wire.Once)
	Contains(t, s.End().FailureReason, "storage_unavailable", "free space")
	s.Refused(wire.StorageUnavailable, "prompt.submit", Args{"session_id": s.SessionID, "text": "again"})
	s.Refused(wire.StorageUnavailable, "session.create", nil)
	Equal(t, "ran", h.Exists("a"), false)

	free()
	Equal(t, "with room again", s.Turn("again").Status, wire.TurnComplete) // the model checks the history
	Contains(t, s.Now().Messages[3].Content, "did not run")
	h.Signal(syscall.SIGKILL)
	Equal(t, "pending after a restart", len(h.Serve().Resume(s.SessionID).Snapshot.Pending), 0)
}

func TestAResultThatFoundNoRoomIsStoredLater(t *testing.T) {
	t.Parallel()
	for _, restart := range []bool{false, true} {
		h := Start(t)
		s := h.Session()
		s.Start(Shell("echo begun; until [ -e go ]; do sleep 0.01; done; echo answer-$((6*7))"))
		awaitOutput(s, "begun")
		free := fillDisk(h)
		h.Write("go", "")
		Equal(t, "status", s.End().Status, wire.TurnError)
		free()
		if restart {
			h.Signal(syscall.SIGTERM)
			s = h.Serve().Resume(s.SessionID)
		}
		s.Turn("what came of it?")
		Contains(t, h.Model.Last().Conversation(), "answer-42")
	}
}

func TestASubagentsResultThatFoundNoRoomIsStoredLater(t *testing.T) {
	t.Parallel()
	h := Start(t)
	subagentsRunTheirGoals(h)
	s := h.Session()
	s.Run(Shell("true")) // a plugin that started later would inherit the full disk
	s.Start(delegate("until [ -e go ]; do sleep 0.01; done; echo answer-$((6*7))"))
	child := Await(s.Client, wire.SubagentTool).SubagentID
	free := fillDisk(h)
	h.Write("go", "")
	Equal(t, "status", s.End().Status, wire.TurnError)
	free()
	s.Turn("what came of it?")
	Equal(t, "calls on record as running", len(Do(s.Client, wire.AuditList, wire.AuditParams{Outcome: wire.CallRunning}).Calls), 0)
	transcript := h.Resume(child).Snapshot
	Equal(t, "the subagent's pending inputs", len(transcript.Pending), 0)
	Contains(t, transcript.Messages[len(transcript.Messages)-1].Content, "answer-42")
}

func TestQueuedInputsRunAfterARestart(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Stall("…", nil, nil))
	s := h.Session()
	s.Submit("first")
	Await(s.Client, wire.MessageDelta)
	queued := wire.ReceiptParams{InputRef: wire.InputRef{SessionRef: s.SessionRef, AdmissionID: s.Submit("second").AdmissionID}, IncludeResult: true}
	h.Signal(syscall.SIGTERM)
	c := h.Serve().Connect()
	Eventually(t, "the queued input has run", func() bool { return Do(c, wire.PromptReceipt, queued).Status == "terminal" })
	Equal(t, "its result", *Do(c, wire.PromptReceipt, queued).Result, "done")
}
