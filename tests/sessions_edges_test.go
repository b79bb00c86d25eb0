//go:build linux

package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const appsKey = "a-key-that-only-the-app-has"

func TestWithoutItsKeyASessionNeitherBorrowsTheHostsNorHangs(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Create(wire.CreateParams{APIKey: appsKey})
	s.Turn("hi")
	h.Signal(syscall.SIGKILL)

	s = h.Serve().Resume(s.SessionID)
	Contains(t, s.Refused(wire.ModelFailed, "session.mutate", s.Mutation("compress", Args{})).Detail, "session.set_key")
	Contains(t, s.Run(delegate("anything")).ResultText, "session.set_key")
	Equal(t, "requests", len(h.Model.Requests()), 1)
}

func TestSwitchingModelsKeepsAClientsKeyWithItsVendor(t *testing.T) {
	t.Parallel()
	w, vendor := NewWorld(t), NewVendor(t)
	w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+vendor.URL)
	h := w.Serve()
	s := h.Create(wire.CreateParams{Provider: "anthropic", Model: "large", APIKey: appsKey})
	s.Slash("model small")
	completeTurn(s, "one")
	Equal(t, "requests to each", fmt.Sprint(len(vendor.Requests()), len(h.Model.Requests())), "1 0")

	s.Mutate("model", Args{"model": "other", "provider": "openai"})
	s.Submit("two")
	Await(s.Client, wire.KeyRequired)
	Do(s.Client, wire.SessionSetKey, wire.KeyParams{SessionRef: s.SessionRef, APIKey: "the-second-vendors-key"})
	s.End()
	Equal(t, "the key", h.Model.Last().Authorization, "Bearer the-second-vendors-key")
}

func TestTasksShareTheToolsetsAndContextGivenBesideThem(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Session().Run(Tool("delegate_task", Args{"tasks": []Args{{"goal": "look"}}, "toolsets": []string{"file"}, "context": "only src"}))
	Lacks(t, fmt.Sprint(h.Model.Last().Tools), "terminal")
	Contains(t, h.Model.Last().Conversation(), "only src")
}

func TestACrashLeavesNoSubagentWaitingToBeResolved(t *testing.T) {
	t.Parallel()
	h := Start(t)
	subagentsRunTheirGoals(h)
	s := h.Session()
	s.Start(delegate("rm -rf absent"))
	child := s.Card().SubagentID
	h.Signal(syscall.SIGKILL)

	h = h.Serve()
	Equal(t, "the parent's input", h.Resume(s.SessionID).Snapshot.Pending[0].Status, "unknown")
	transcript := h.Resume(child).Snapshot
	Equal(t, "the subagent's inputs and messages", fmt.Sprint(len(transcript.Pending), len(transcript.Messages)), "0 3")
}

func TestASubagentOfARemoteSessionWorksThere(t *testing.T) {
	onEachKindOfRemote(t, func(t *testing.T, h *Host, box *Box) {
		subagentsRunTheirGoals(h)
		h.Write(box.Path("sub/old/file"), "")
		s := h.Create(onBox)
		s.RunAnswering(Shell("rm -rf absent; cd sub"), wire.Once)
		card, result := s.RunAnswering(delegate("rm -rf old; echo on-$PLACE"), wire.Once)
		Contains(t, card.Cwd, box.Path("sub"))
		Contains(t, result.ResultText, "on-box")
		Equal(t, "still there", h.Exists(box.Path("sub/old")), false)
	})
}

func TestSteeringIsStoredOnceAfterAFullDisk(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Stall("…", nil, nil))
	s := h.Session()
	s.Submit("go")
	Await(s.Client, wire.MessageDelta)
	generation := new(s.Now().ExecutionGeneration)
	Do(s.Client, wire.SessionSteer, wire.SteerParams{SessionRef: s.SessionRef, ExecutionGeneration: generation, Text: "mind the gap"})
	free := fillDisk(h)
	s.Interrupt()
	s.End()
	free()
	s.Turn("again")
	Equal(t, "times said", strings.Count(h.Model.Last().Conversation(), "mind the gap"), 1)
}

func TestSignedThoughtsSurviveAnExportUnlessTheyHoldAKey(t *testing.T) {
	t.Parallel()
	w, vendor := vendorWorld(t, "anthropic")
	leaked := "sk-ant-api03-" + strings.Repeat("q", 40)
	thought := func(text, signature string) Args {
		return Args{"type": "thinking", "thinking": text, "signature": signature}
	}
	vendor.Script(Claude("end_turn", thought("a <plan>", "first-seal"), claudeText("One.")), Claude("end_turn", thought(leaked, "second-seal"), claudeText("Two.")))
	s := w.Serve().Session()
	completeTurn(s, "one")
	completeTurn(s, "two")
	redacted := exportAs(s, "json", true)
	Lacks(t, redacted, leaked, "second-seal")

	other := NewWorld(t)
	useProvider(other, "anthropic", vendor.URL)
	h := other.Serve()
	Equal(t, "import", other.Run(redacted, "import", "-").Code, 0)
	completeTurn(h.Resume(s.SessionID), "three")
	Contains(t, vendor.Last().Body, "first-seal", "Two.")
}

func TestASessionWithoutAProjectGainsNoneByImport(t *testing.T) {
	t.Parallel()
	s := Start(t).Create(wire.CreateParams{NoProject: true})
	other := Start(t)
	Equal(t, "import", other.Run(exportAs(s, "json", false), "import", "-").Code, 0)
	Equal(t, "project", other.Resume(s.SessionID).Snapshot.Info.Cwd, "")
}

func TestWatchPatternsAreTakenAsAWishToHearOfTheEnd(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	job := Args{"command": "until [ -e go ]; do sleep 0.01; done; echo ready-$((6*7))", "background": true, "watch_patterns": []string{"ready"}}
	Contains(t, s.Run(Tool("terminal", job)).Note, "not matched")
	h.Write("go", "")
	Await(s.Client, wire.StatusUpdate)
	s.Turn("and?")
	Contains(t, h.Model.Last().Conversation(), "ready-42")
}

func TestChatPutsTheModelsQuestions(t *testing.T) {
	u := newCLIUser(t)
	u.Model.Script(Calls(Tool("clarify", Args{"question": "Which one?", "choices": []string{"red", "blue"}}), Tool("clarify", Args{"question": "Why?"})), Say("Noted."))
	term := u.terminal().see("> ").press("paint\r").see("Which one?", "2. blue", "Answer: ").press("2\r")
	term.see("Why?", "Type your answer", "Answer: ").press("it is calm\r").see("Noted.")
	Contains(t, u.Model.Last().Conversation(), `"user_response":"blue"`, `"user_response":"it is calm"`)
}

func TestChatRunsSlashCommandsAndCanInterruptASlowOne(t *testing.T) {
	u := newCLIUser(t)
	u.Model.Script(Say("First."), Say("Second."), Stall("…", nil, nil), Say("Third."))
	term := u.terminal().see("> ").press("hello\r").see("First.").press("/retry\r").see("Second.")
	term.press("/compres\r/model tiny\r").see("did you mean /compress?", "Model: tiny")
	term.press("/compress\r").see("Ctrl-C interrupts")
	Eventually(t, "the summary is being written", func() bool { return len(u.Model.Requests()) == 3 })
	term.press("\x03").see("nothing was compressed").press("more\r").see("Third.")
	Equal(t, "the last request", u.Model.Last().Model+"\n"+u.Model.Last().Conversation(), "tiny\nuser: hello\nassistant: Second.\nuser: more")
	term.press("/exit\r").exits(0)
}

func TestChatOffersToGoOnAfterACrashEvenAfterALookAround(t *testing.T) {
	u := newCLIUser(t)
	u.Model.Script(Calls(Shell("echo $((6*7)); sleep 50")), Say("Going on."))
	term := u.terminal().see("> ").press("work\r").see("42")
	host, err := client.Identify(t.Context(), u.Home)
	Must(t, err)
	Must(t, syscall.Kill(host.PID, syscall.SIGKILL))
	term.exits(1)
	u.terminal("--continue").see("crashed", "Press Enter", "> ").press("/status\r").see("Mode: ").press("\r").see("Going on.")
	Contains(t, u.Model.Last().Conversation(), `"reason":"unknown"`, "go on from there")
}

func TestANoticeAfterASummaryBringsNoOldRequestBack(t *testing.T) {
	t.Parallel()
	h := Start(t)
	s := h.Session()
	s.Run(Tool("terminal", Args{"command": "until [ -e go ]; do sleep 0.01; done", "background": true, "notify_on_complete": true}))
	s.Turn("send the invoice")
	s.Slash("compress")
	h.Write("go", "")
	Await(s.Client, wire.StatusUpdate)
	s.Turn("thanks")
	Contains(t, h.Model.Last().Conversation(), "Background job")
	Lacks(t, h.Model.Last().Conversation(), "send the invoice")
}

func TestAnInputsContextOutlastsCompactionWithinItsTurn(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(Shell("seq 3000")), Refuse(400, "This model's maximum context length is 4000 tokens."), Say("A summary."))
	s := h.Session()
	Do(s.Client, wire.PromptSubmit, wire.SubmitParams{SessionRef: s.SessionRef, Text: "tidy this", Context: "the open note"})
	Equal(t, "failure", s.End().FailureReason, "")
	Contains(t, h.Model.Requests()[2].Conversation(), "the open note")
	Contains(t, h.Model.Last().Conversation(), "A summary.", "the open note", "tidy this")
}

func TestASubagentDoesNotTakeItsParentsTitle(t *testing.T) {
	t.Parallel()
	h := Start(t)
	h.Model.Script(Calls(delegate("count the files")))
	s := h.Session()
	s.Turn("count the files")
	Equal(t, "resumed", Do(h.Connect(), wire.SessionResume, wire.ResumeParams{Title: "count the files"}).SessionID, s.SessionID)
}

func TestASubagentOutOfStepsNamesItsOwnSetting(t *testing.T) {
	t.Parallel()
	w := NewWorld(t)
	w.Configure("[delegation]\nmax_steps = 1")
	h := w.Serve()
	subagentsRunTheirGoals(h)
	Contains(t, h.Session().Run(delegate("true")).ResultText, "delegation.max_steps")
}

func TestRetryDoesNotDropAPicture(t *testing.T) {
	t.Parallel()
	h := Start(t)
	putDot(h.World)
	s := h.Session()
	must(s.Client, "prompt.submit", Args{"session_id": s.SessionID, "text": "what is it?", "attachments": []Args{{"path": h.Path("dot.png"), "mime": "image/png"}}})
	s.End()
	Contains(t, s.Slash("retry"), "picture")
	Equal(t, "messages", s.Now().MessageCount, 2)
}
