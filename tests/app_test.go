package tests

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

var noteTools = []wire.AppTool{
	{Name: "listNotes", InputSchema: []byte(`{"type":"object"}`), Effect: "read", TimeoutSeconds: 30},
	{Name: "deleteNote", InputSchema: []byte(`{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`),
		Effect: "destroy", Target: "note/{id}", Summary: "Delete note {id}"},
}

// serveNotes resumes a session on a socket that the test answers by hand.
func serveNotes(t *testing.T, h *Host, s *Session, tools []wire.AppTool) rawSocket {
	app := dialRaw(t, h)
	app.call(1, "session.resume", wire.ResumeParams{SessionID: s.SessionID, Tools: tools})
	if refused := app.reply().Error; refused != nil {
		t.Fatal(refused)
	}
	return app
}

func (s rawSocket) invocation() wire.Frame {
	s.t.Helper()
	for {
		if frame := s.next(); frame.Method == wire.ToolInvoke.Name {
			return frame
		}
	}
}

func (s rawSocket) answer(request wire.Frame, body string) {
	s.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, request.ID, body))
}

func TestInAppToolsTakeTheSamePipeline(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{NoProject: true, Toolsets: []string{}, SystemPrompt: "You keep notes."})
	app := serveNotes(t, h, s, noteTools)
	h.Model.Script(Calls(Tool("listNotes", nil), Tool("deleteNote", Args{"id": "x"}), Tool("deleteNote", Args{"id": 7}), Tool("deleteNote", Args{"id": 8})))
	Do(s.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.SessionRef, Text: "tidy", Context: "Open note: 7"})

	app.answer(app.invocation(), `"result":{"value":{"notes":"`+strings.Repeat("n", 200_000)+`"}}`)
	Contains(t, s.Result().ResultText, `{"notes":"nnn`, "bytes cut")
	Contains(t, s.Result().Error, "invalid arguments")
	card := s.Card()
	Equal(t, "card", fmt.Sprintln(card.Summary, card.Effects[0].Kind, card.Effects[0].Target), "Delete note 7 delete note/7\n")
	s.Answer(card, wire.Session)
	request := app.invocation()
	Contains(t, string(request.Params), `"args":{"id":7}`, s.SessionID)
	app.answer(request, `"error":{"code":1,"message":"the note is locked"}`)
	Equal(t, "the app's error", s.Result().Error, "the note is locked")
	s.Answer(s.Card(), wire.Deny) // the grant is for note 7 alone
	s.End()

	seen := h.Model.Last()
	Equal(t, "tools", fmt.Sprint(seen.Tools), "[{{listNotes}} {{deleteNote}}]")
	Contains(t, seen.Messages[1].Text(), "Open note: 7", "tidy")
	Equal(t, "the stored text", s.Now().Messages[0].Content, "tidy")
	Equal(t, "records", len(Do(s.Client, wire.AuditList, wire.AuditParams{}).Calls), 4)
}

func TestAnInAppCallFailsClearlyAndIsNeverReplayed(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	list := Tool("listNotes", nil)
	awaitCancel := func(app rawSocket, reason string) {
		frame := app.next()
		for ; !strings.Contains(string(frame.Params), wire.RequestCancel.Type); frame = app.next() {
		}
		Contains(t, string(frame.Params), reason)
	}

	app := serveNotes(t, h, s, noteTools)
	s.Start(list)
	late := app.invocation()
	s.Interrupt()
	Equal(t, "interrupted", s.Result().Status, "interrupted")
	s.End()
	awaitCancel(app, "interrupted")

	s.Start(list)
	app.invocation()
	app.answer(late, `"result":{"value":"for the earlier call"}`)
	_ = app.CloseNow()
	Contains(t, s.Result().Error, "disconnected during the call")
	s.End()
	Contains(t, s.Run(list).Error, "not connected")

	hasty := slices.Clone(noteTools)
	hasty[0].TimeoutSeconds = 0.05
	app = serveNotes(t, h, s, hasty)
	Contains(t, s.Run(list).Error, "did not answer within 50ms")
	awaitCancel(app, "timeout")

	h.Signal(syscall.SIGKILL)
	Contains(t, h.Serve().Resume(s.SessionID).Run(list).Error, "not connected")
}

func TestBadInAppToolsAreRefused(t *testing.T) {
	t.Parallel()
	c := Start(t).Connect()
	object := Args{"type": "object"}
	for want, declared := range map[string]Args{
		"another tool": {"name": "terminal", "input_schema": object}, "needs a name": {"name": "a b", "input_schema": object},
		"schema": {"name": "a"}, "effect": {"name": "a", "input_schema": object, "effect": "none"}, "colour": {"name": "a", "colour": 1},
	} {
		Contains(t, c.Refused(wire.InvalidParams, "session.create", Args{"tools": []Args{declared}}).Detail, want)
	}
}

func TestWithoutAProjectEveryChangeAsks(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{NoProject: true})
	Equal(t, "directory", s.Run(Shell("printf %s $PWD")).Output, h.UserHome)
	s.RunAnswering(Shell("touch here"), wire.Deny)
	s.RunAnswering(Tool("write_file", Args{"path": "project/a", "content": ""}), wire.Deny)
}

func TestAClientsKeyLivesInMemoryAndIsAskedForAfterARestart(t *testing.T) {
	t.Parallel()
	const key = "a-key-from-the-keychain"
	w := NewWorld(t)
	w.Configure("[log]\nlevel = 'trace'")
	h := w.Serve()
	s := h.Create(wire.CreateParams{APIKey: key, ClientEnv: map[string]string{"COPY": key}})
	h.Model.Script(Refuse(401, "bad key "+key))
	s.Turn("hi")
	Equal(t, "in a command", s.Run(Shell("printf %s $COPY")).Output, "")
	h.Signal(syscall.SIGKILL)

	s = h.Serve().Resume(s.SessionID)
	Equal(t, "needs_key", s.Snapshot.Info.NeedsKey, true)
	Await(s.Client, wire.KeyRequired)
	receipt := s.Submit("again")
	Equal(t, "what waits", Await(s.Client, wire.KeyRequired).AdmissionID, receipt.AdmissionID)
	Equal(t, "status", s.Now().Pending[0].Status, "queued")
	Do(s.Client, wire.SessionSetKey, wire.KeyParams{SessionRef: s.SessionRef, APIKey: key})
	s.End()
	Equal(t, "requests and key", fmt.Sprint(len(h.Model.Requests()), h.Model.Last().Authorization), "2Bearer "+key)
	s.Slash("save")
	Lacks(t, h.Stored(), key)
}

func TestAnAppGivesItsSettingsInline(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	Contains(t, w.Run("", "serve", "--settings", `{"approvals":{"mod":"ask"}}`).Stderr, "--settings", "did you mean mode")
	Contains(t, w.Run("", "serve", "--api-version", "2").Stderr, "version 2", "version 1")
	w.Configure("[approvals]\nmode = 'yolo'\ntimeout = 500")
	s := w.Serve("--api-version", "1", "--settings", `{"approvals":{"mode":"ask","deny":[{"command":"date"}]},"agent":{"max_steps":5},"log":null}`).Session()
	card, _ := s.RunAnswering(Shell("ls"), wire.Once)
	Equal(t, "the file's timeout", card.TimeoutSeconds, 500)
	Equal(t, "an inline rule", s.Run(Shell("date")).Reason, wire.CallForbidden)
}
