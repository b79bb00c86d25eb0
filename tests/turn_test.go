package tests

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestAPromptBecomesAnApprovedCommand(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write("old/notes.txt", "stale")
	h.Model.Script(Calls(Shell("rm -rf old && echo gone")), Say("All ", "tidy."))
	s := h.Session()

	receipt := s.Submit("tidy up")
	Equal(t, "receipt status", receipt.Status, "queued")
	Equal(t, "receipt ref", receipt.Ref, wire.Ref{ProfileID: h.Home, SessionID: s.SessionID})
	card := s.Card()
	Equal(t, "command", card.Command, "rm -rf old && echo gone")
	Equal(t, "description", card.Description, "recursive delete")
	Equal(t, "cwd", card.Cwd, h.Project)
	Equal(t, "ran before the answer", h.Exists("old"), true)

	s.Answer(card, wire.Once)
	result := s.Result()
	Equal(t, "output", strings.TrimSpace(result.Output), "gone")
	Equal(t, "note", result.Approval, "Command required approval (recursive delete) and was approved by the user.")
	end := s.End()
	Equal(t, "end", end.Status+" "+end.Outcome+" "+end.Text, "complete completed All tidy.")
	Equal(t, "usage", *end.Usage, wire.Usage{Model: "scripted", Input: 20, Output: 4, Total: 24, Calls: 2, ContextUsed: 12})
	Equal(t, "old still exists", h.Exists("old"), false)
	Equal(t, "running at the end", Await(s.Client, wire.SessionInfo).Running, false)

	Equal(t, "events", strings.Join(slices.Compact(s.Types()), " "), "session.info message.start session.info session.title tool.generating "+
		"approval.request approval.settled tool.start tool.output tool.complete message.delta message.complete session.info")
	for i, event := range s.Seen {
		Equal(t, "seq", event.Seq, int64(i+1))
		if during := event.Type != wire.SessionInfo.Type; during && (event.ExecutionGeneration != 1 || event.AdmissionID != receipt.AdmissionID || event.AuthorityEpoch != 1) {
			t.Errorf("%s is not stamped with its turn: %+v", event.Type, event)
		}
	}
	request := h.Model.Last()
	Equal(t, "authorization", request.Authorization, "Bearer "+Key)
	Equal(t, "what the model reads", request.Messages[3].Text(), result.ResultText)
}

func TestTheModelLaterSeesWhatTheUserRan(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	Equal(t, "output", s.Run(Shell("printf %s $((6*7))")).Output, "42")
	Equal(t, "model requests", len(h.Model.Requests()), 0)

	s.Submit("what was that?")
	s.End()
	seen := h.Model.Last().Messages[1]
	Equal(t, "role", seen.Role, "user")
	Contains(t, seen.Text(), "$((6*7))", `"42"`)
}

func TestATurnEndsAtItsStepLimit(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("echo 1")), Calls(Shell("echo 2")), Calls(Shell("echo 3")))
	s := h.Create(wire.CreateParams{MaxTurns: "2"})
	s.Submit("loop")
	end := s.End()
	Equal(t, "status", end.Status, wire.TurnError)
	Contains(t, end.FailureReason, "2 steps", "max_steps")
	Equal(t, "model requests", len(h.Model.Requests()), 2)
}

func TestMalformedCallsAreNotRunAndTheHistoryStaysValid(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(
		Call{Name: "terminal", Arguments: `{"command":"touch guessed`},
		Call{Name: "teleport", Arguments: `{}`},
		Tool("terminal", Args{"command": 7}),
		Tool("terminal", Args{"command": "touch fine", "workdir": nil}),
	), Say(""), Say("back"))
	s := h.Session()
	s.Submit("go")
	Contains(t, s.Result().Error, "not a complete JSON object")
	Contains(t, s.Result().Error, "teleport", "read_file")
	Contains(t, s.Result().Error, "command", "string")
	Equal(t, "a null argument fails the call", s.Result().IsError, false)
	Contains(t, s.End().Warning, "empty")
	Equal(t, "guessed exists", h.Exists("guessed"), false)

	s.Submit("again") // the model checks the history
	Equal(t, "reply", s.End().Text, "back")
}

func TestTheSystemPromptCarriesTheUsersAndTheProjectsNotes(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write(h.Home+"/AGENTS.md", "\uFEFFUser's note\r\n")
	h.Write(".git/HEAD", "")
	h.Write("AGENTS.md", "Root note")
	h.Write("app/AGENTS.md", "App note")
	h.Write(h.UserHome+"/diary", "Private note")
	h.Write("linked/.keep", "")
	Must(t, os.Symlink(h.UserHome+"/diary", h.Path("linked/AGENTS.md")))
	promptOf := func(params wire.CreateParams) string {
		s := h.Create(params)
		s.Submit("hi")
		s.End()
		return h.Model.Last().Messages[0].Text()
	}

	full := promptOf(wire.CreateParams{Cwd: "app", Instructions: "Be terse."})
	if !regexp.MustCompile(`(?s)software engineer.*\nUser's note\n.*Root note.*App note\n\nBe terse\.$`).MatchString(full) {
		t.Errorf("the prompt lacks a part, or has them out of order:\n%s", full)
	}
	Equal(t, "replaced", promptOf(wire.CreateParams{SystemPrompt: "You take notes.", Instructions: "Be terse."}), "You take notes.\n\nBe terse.")
	Lacks(t, promptOf(wire.CreateParams{IgnoreRules: true}), "Root note")
	Lacks(t, promptOf(wire.CreateParams{Cwd: "linked"}), "Private note")
}

func TestAWrongKeyOrADeadServerFailsTheTurnAlone(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Refuse(401, "Incorrect API key provided: "+Key))
	s := h.Session()
	s.Submit("hi")
	end := s.End()
	Equal(t, "end", end.Status+" "+end.Outcome, "error failed")
	Contains(t, end.FailureReason, h.Model.URL, "OPENAI_API_KEY")
	Lacks(t, end.FailureReason+h.Stored(), Key)
	s.Submit("again")
	Equal(t, "the next reply", s.End().Text, "done")

	closed := httptest.NewServer(nil)
	closed.Close()
	s = h.Create(wire.CreateParams{BaseURL: closed.URL + "/v1", Model: "any"})
	s.Submit("hi")
	Contains(t, s.End().FailureReason, closed.URL)
}

func TestWithoutAModelCommandsStillWork(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Env = append(w.Env, "OPENAI_BASE_URL=", "OPENAI_API_KEY=")
	s := w.Serve().Session()
	Equal(t, "model", s.Snapshot.Info.Model, "")
	s.Submit("hi")
	Contains(t, s.End().FailureReason, "sidecar setup", "OPENAI_API_KEY")
	Equal(t, "output", s.Run(Shell("printf ok")).Output, "ok")
}

func TestFilesAreEditedAndPicturesReachTheModel(t *testing.T) {
	t.Parallel()
	h := Start(t)
	var picture bytes.Buffer
	Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	h.Write("dot.png", picture.String())
	h.Model.Script(Calls(
		Tool("write_file", Args{"path": "src/a.txt", "content": "one\n"}),
		Tool("patch", Args{"path": "src/a.txt", "old_string": "one", "new_string": "two"}),
		Tool("search_files", Args{"pattern": "two"}),
		Tool("read_file", Args{"path": "dot.png"}),
	))
	s := h.Session()
	s.Submit("edit")
	written := s.Result()
	Contains(t, written.InlineDiff, "+one")
	Lacks(t, written.ResultText, "+one")
	Contains(t, s.Result().InlineDiff, "-one", "+two")
	Contains(t, s.Result().ResultText, "a.txt")
	s.End()
	Equal(t, "content", h.Read("src/a.txt"), "two\n")
	Contains(t, h.Model.Last().Body, "data:image/png;base64,"+base64.StdEncoding.EncodeToString(picture.Bytes()))
}
