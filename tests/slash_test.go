package tests

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

func TestSlashCommandsComeFromOneTable(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := withCheckpoints(h)
	catalog, help := Do(s.Client, wire.CommandsCatalog, wire.AnySession{}), s.Slash("/help")
	for _, pair := range catalog.Pairs {
		Contains(t, help, pair[0], pair[1])
		Equal(t, "completion", Do(s.Client, wire.CompleteSlash, wire.CompleteSlashParams{Text: pair[0]}).Items[0].Display[:len(pair[0])], pair[0])
		s.Turn("something to work on")
		if _, err := s.Raw("slash.exec", Args{"session_id": s.SessionID, "command": pair[0]}); err != nil && !errors.Is(err, wire.InvalidParams) {
			t.Errorf("%s: %v", pair[0], err)
		}
	}
	words := Do(s.Client, wire.CompleteSlash, wire.CompleteSlashParams{Text: "/mode r"})
	Equal(t, "words", fmt.Sprint(words.ReplaceFrom, words.Items), "6 [{read-only read-only } {risk risk }]")
	h.Write("src/main.go", "")
	h.Write("src/Makefile/x", "")
	paths := Do(s.Client, wire.CompletePath, wire.CompletePathParams{Word: "@src/ma"})
	Equal(t, "paths", fmt.Sprint(paths.Items), "[{@src/Makefile/ Makefile/ dir} {@src/main.go main.go }]")

	for command, want := range map[string][]string{
		"export": {"`sidecar export`", "hermes profile export"}, "/import x": {"`sidecar import`", "hermes profile import"},
		"snapshot": {"`sidecar backup`", "hermes backup"}, "snap list": {"hermes backup"}, "handoff a": {"hermes --cli"}, "hatch": {"hermes --cli"},
		"worktree": {"git worktree", "hermes -w"}, "palette": {"Type /"}, "/staus": {"/status"},
	} {
		Contains(t, s.Refused(wire.UnsupportedCommand, "slash.exec", Args{"session_id": s.SessionID, "command": command}).Detail, want...)
	}
}

func TestSlashCommandsActOnTheSession(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[models.small]\nbase_url = %q\nname = 'tiny-1'\ncontext_window = 100000", w.Model.URL)
	h := w.Serve()
	s := h.Session()
	s.Turn("first")
	Do(s.Client, wire.CommandDispatch, wire.DispatchParams{SessionRef: s.SessionRef, Name: "title", Arg: "My  plans"})
	Contains(t, s.Slash("STATUS"), "My  plans", h.Project)
	Contains(t, s.Slash("model"), "scripted", "/model small")
	s.Refused(wire.UseModelMutation, "config.set", Args{"session_id": s.SessionID, "key": "model", "value": "x"})
	s.Slash("model small")

	retry := Do(s.Client, wire.SlashExec, wire.SlashParams{SessionRef: s.SessionRef, Command: "retry"})
	Equal(t, "retry", retry.Type+" "+retry.Message, "send first")
	s.Turn(retry.Message)
	Equal(t, "request", h.Model.Last().Model+" "+h.Model.Last().Conversation(), "tiny-1 user: first")
	Contains(t, s.Slash("usage"), "20 in", "of 100000")

	s.Start(risky("a"))
	s.Card()
	h.Connect().Refused(wire.PermissionDenied, "slash.exec", Args{"session_id": s.SessionID, "command": "approve"})
	s.Slash("approve session")
	s.End()
	Contains(t, s.Slash("grants"), "absent-a")
	Equal(t, "toggles", s.Slash("yolo")+", "+s.Slash("mode")+", "+s.Slash("verbose cycle"), "yolo: on, approval_mode: yolo, verbose: verbose")
	Equal(t, "in a script", h.Run("", "run", "-c", "/title").Stdout, "Title: My  plans\n")
}

func TestReloadCountsChangesByContent(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Env = append(w.Env, "OPENAI_API_KEY=")
	file := w.Home + "/.env"
	w.Write(file, "OPENAI_API_KEY=first-key-0001\nOTHER=1\n")
	s := w.Serve().Session()
	reload := func() int { return Do(s.Client, wire.ReloadEnv, s.SessionRef).Updated }
	before, err := os.Stat(file)
	Must(t, err)
	w.Write(file, "OPENAI_API_KEY=other-key-0002\nOTHER=1\n")
	Must(t, os.Chtimes(file, before.ModTime(), before.ModTime()))
	Equal(t, "updated, twice", fmt.Sprint(reload(), reload()), "1 0")
	s.Turn("hi")
	Equal(t, "key", w.Model.Last().Authorization, "Bearer other-key-0002")
	Equal(t, "the new key in a result", s.Run(Shell("printf other-key-%04d 2")).Output, "***")

	w.Write(file, "OPENAI_API_KEY=\"unclosed\n")
	Contains(t, s.Refused(wire.InvalidParams, "reload.env", s.SessionRef).Detail, ".env")
	w.Write(file, "OPENAI_API_KEY=other-key-0002\nNEW=1\n")
	Equal(t, "one added and one removed", reload(), 2)
	s.Refused(wire.InvalidParams, "reload.env", nil)
}

// must calls a method with the keys that a Hermes client sends.
func must(c *Client, method string, params Args) Args {
	c.T.Helper()
	result, err := c.Raw(method, params)
	if err != nil {
		c.T.Fatalf("%s: %v", method, err)
	}
	return result
}

func TestHermesCurrentClientsCallSequence(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Write(".git/HEAD", "ref: refs/heads/topic/x\n")
	h.Model.Script(Calls(risky("a")), Stall("…", nil, nil))
	c := h.Connect()
	runtime := Do(c, wire.RuntimeDescribe, wire.None{})
	Contains(t, fmt.Sprint(runtime), "tui", "request_id", "source", "cwd", "model", "durable-admission-v1", "event-replay-v1", "local-cli-create-v1")
	Contains(t, fmt.Sprint(must(c, "config.get", Args{"key": "full"})), "approvals:map[mode:manual", "voice:")
	Equal(t, "branch", must(c, "config.get", Args{"key": "project", "cwd": h.Project})["branch"], any("topic/x"))
	must(c, "config.get", Args{"key": "mtime"})
	must(c, "commands.catalog", nil)
	c.Refused(wire.UnknownMethod, "wake.start", nil)

	created := must(c, "session.create", Args{"request_id": "r1", "source": "tui", "cwd": h.Project})
	id := created["stored_session_id"]
	for _, poll := range []string{"subagent.list", "process.list"} {
		must(c, poll, Args{"session_id": id})
	}
	Equal(t, "busy", must(c, "config.get", Args{"key": "busy", "session_id": id})["value"], any("queue"))
	receipt := must(c, "prompt.submit", Args{"session_id": id, "text": "go", "input_id": "i1", "queued": false})
	Equal(t, "ref", fmt.Sprint(receipt["ref"]), fmt.Sprint(Args{"profile_id": h.Home, "session_id": id}))
	Await(c, wire.ApprovalRequest)
	c.Close()

	c = h.Connect()
	resumed := must(c, "session.resume", Args{"session_id": id, "display_projection": true})
	card := resumed["prompts"].([]any)[0].(Args)
	fence := card["execution_generation"]
	must(c, "approval.respond", Args{"session_id": id, "execution_generation": fence, "prompt_id": card["prompt_id"], "choice": "once"})
	Await(c, wire.MessageDelta)
	must(c, "session.interrupt", Args{"session_id": id, "execution_generation": fence})
	Equal(t, "outcome", Await(c, wire.MessageComplete).Outcome, "cancelled")
	idle := Await(c, wire.SessionInfo) // the client drops one with another epoch or an older generation
	Equal(t, "fences", fmt.Sprint(idle.AuthorityEpoch, idle.ExecutionGeneration), fmt.Sprint(created["authority_epoch"], fence))
	Equal(t, "detached", must(c, "session.detach", Args{"session_id": id, "subscription_id": resumed["subscription_id"], "end_reason": "tui_close"})["detached"], any(true))
	Equal(t, "ran", h.Exists("a"), true)
}

func TestHermesOlderClientsCallSequence(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(risky("a"), Tool("clarify", Args{"question": "More?"})), Stall("…", nil, nil))
	c := h.Connect()
	created := must(c, "session.create", Args{"cols": 100})
	id, info := created["session_id"], created["info"].(Args)
	Equal(t, "the banner's needs", fmt.Sprintf("%T %T %T", info["model"], info["tools"], info["skills"]), fmt.Sprintf("string %T %T", Args{}, Args{}))
	must(c, "prompt.submit", Args{"session_id": id, "text": "go"})
	Equal(t, "allow_permanent", Await(c, wire.ApprovalRequest).AllowPermanent, true)
	must(c, "approval.respond", Args{"session_id": id, "choice": "once"})
	must(c, "clarify.respond", Args{"request_id": Await(c, wire.ClarifyRequest).RequestID, "answer": "no"})
	Await(c, wire.MessageDelta)
	must(c, "session.interrupt", Args{"session_id": id})
	Await(c, wire.MessageComplete)
	row := must(h.Connect(), "session.resume", Args{"session_id": id, "cols": 100})["messages"].([]any)[0].(Args)
	Equal(t, "a row", fmt.Sprint(row["role"], row["text"]), "usergo")
	Equal(t, "ran", h.Exists("a"), true)
}
