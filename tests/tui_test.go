package tests

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	h "github.com/sidecar/sidecar/tests/harness"
)

const tuiIdle = "Ask, or type"

// onlySession opens the host's one session beside the TUI.
func onlySession(host *h.Host) *h.Session {
	return host.Resume(h.Do(host.Connect(), wire.SessionList, wire.ListParams{}).Sessions[0].ID)
}

func TestTUIStartsAHostAndStreamsMarkdownAndCalls(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t)
	w.Env = append(w.Env, "CI=true")
	w.Write("notes.txt", "old line\n")
	proceed := make(chan struct{})
	w.Model.Script(
		h.Stall("# Plan\n- **first** step\nhalf a sen", proceed, h.Say("tence\n```go\nx := a * b * c\n```\n| k | v |\n|---|---|\n| one | 1 |")),
		h.Calls(h.Shell("echo live-$((6*7)); while [ ! -e go-on ]; do sleep 0.05; done"), h.Tool("write_file", h.Args{"path": "new.txt", "content": "fresh line\n"})),
		h.Say("All written."),
	)
	w.Configure("[approvals]\nmode = \"yolo\"")
	term := w.TUI()
	term.Await("scripted · ~/project · context – · mode yolo · sandbox ")
	term.Enter("make a plan")
	term.Await("> make a plan", "\nPlan\n• first step\nhalf a sen\n")
	h.Lacks(t, term.Raw(), "\a")
	close(proceed)
	term.Await("half a sentence", "  x := a * b * c", "one  1", "context 1", tuiIdle)
	h.Eventually(t, "the bell rings", func() bool { return strings.Contains(term.Raw(), "sidecar is done\x1b\\\a") })

	term.Enter("do it")
	term.Await("● terminal", "│ live-42")
	w.Write("go-on", "")
	term.Await("✓ terminal", "+fresh line", "All written.", tuiIdle)
	h.Equal(t, "times that a streamed line is shown", strings.Count(term.Scrollback(), "first step"), 1)
	term.Press("C-d")
	term.Await("returns to this session")

	w.TUI("--continue").Await("> make a plan", "All written.", "context 1")
}

func TestTUIAnswersCardsOneByOneOrTogether(t *testing.T) {
	t.Parallel()
	host := h.Start(t)
	for _, dir := range []string{"a", "b", "c", "d", "e", "f"} {
		host.Write(dir+"/file", "x")
	}
	host.Model.Script(
		h.Calls(h.Shell("rm -rf a"), h.Shell("rm -rf b")), h.Say("First batch over."),
		h.Calls(h.Shell("rm -rf c"), h.Shell("rm -rf d")), h.Say("Second batch over."),
		h.Calls(h.Shell("rm -rf e")), h.Say("Granted it."),
		h.Calls(h.Shell("rm -rf f")), h.Say("Answered elsewhere."),
	)
	term := host.TUI()
	term.Enter("tidy")
	term.Await("› 1/2 rm -rf a", "2/2 rm -rf b", "recursive delete", "in     ~/project", "Deletes a and everything in it", "undo ")
	term.Choose("m")
	term.Enter("keep a, please")
	term.AwaitGone("1/2")
	term.Choose("y")
	term.Await("First batch over.", "Not run: denied")
	h.Contains(t, host.Model.Last().Conversation(), "keep a, please")
	h.Contains(t, term.Raw(), "sidecar needs your answer")

	term.Enter("more")
	h.Lacks(t, term.Await("Show the other 1, to allow all"), "Deletes d")
	term.Choose("Y")
	term.Await("Allow all 2 once")
	h.Contains(t, term.Scrollback(), "Deletes d and everything in it")
	h.Equal(t, "open requests", len(onlySession(host).OpenRequests()), 2)
	term.Choose("Y")
	term.Await("Second batch over.")

	term.Enter("grant")
	term.Await("grant  ")
	term.Choose("s")
	term.Await("Granted (session)", "Granted it.")
	other := onlySession(host)
	h.Contains(t, other.Slash("/grants"), host.Path("e"))

	term.Enter("elsewhere")
	term.Await(h.CardReady)
	other.Answer(other.Card(), wire.Deny)
	h.Lacks(t, term.Await("Answered elsewhere."), "Needs your consent")
	for dir, kept := range map[string]bool{"a": true, "b": false, "c": false, "d": false, "e": false, "f": true} {
		h.Equal(t, dir+" is kept", host.Exists(dir), kept)
	}
}

func TestTUITypingMeantForThePromptNeverAnswersACard(t *testing.T) {
	t.Parallel()
	host := h.Start(t)
	host.Write("old/file", "x")
	proceed := make(chan struct{})
	host.Model.Script(h.Stall("Thinking.", proceed, h.Calls(h.Shell("rm -rf old"))))
	term := host.TUI()
	term.Enter("tidy")
	term.Await("Thinking.")
	term.Type("and then sa")
	term.Await("> and then sa")
	close(proceed)
	term.Await("Needs your consent", "Your typing goes to the prompt")
	term.Type("y\ry\r") // The second y finds the prompt empty, but follows no pause.
	term.Await("queued: and then say", "queued: y\n", h.CardReady)
	term.Press("Enter")
	term.Enter("add tests") // Its first letter is one of the card's.
	term.Await("queued: add tests", h.CardReady)
	term.Paste("y\n")
	term.Await("> y")
	h.Equal(t, "open requests", len(onlySession(host).OpenRequests()), 1)
	term.Press("Escape")
	h.Lacks(t, term.Await("Interrupted."), "Needs your consent")
	h.Equal(t, "the folder is kept", host.Exists("old"), true)
}

func TestTUISteersQueuesInterruptsAndAnswersQuestions(t *testing.T) {
	t.Parallel()
	host := h.Start(t)
	proceed := make(chan struct{})
	ask := func(id string) h.Reply {
		call := h.Tool("clarify", h.Args{"question": "Which " + id + "?", "choices": []string{"red", "green", "blue"}})
		call.ID = id
		return h.Calls(call)
	}
	host.Model.Script(h.Stall("Working on it.", proceed, h.Say()), h.Stall("Steered.", nil, nil), ask("colour"), ask("shade"), h.Say("Painted."))
	term := host.TUI()
	term.Enter("start")
	term.Await("Working on it.")
	term.Type("next job\rmistake\r")
	term.Await("queued: next job", "queued: mistake")
	term.Press("Up")
	term.Await("> mistake")
	term.AwaitGone("queued: mistake")
	term.Press("C-u")
	term.Type("use tabs\t")
	term.Await("steering: use tabs")
	close(proceed)
	h.Lacks(t, term.Await("↳ use tabs", "Steered."), "steering:")
	h.Contains(t, host.Model.Last().Conversation(), "use tabs")
	term.Press("Escape")
	term.Await("Interrupted.", "> next job", "Which colour?")
	term.Choose("2")
	term.Await("You answered: green", "Which shade?")
	term.Choose("m")
	term.Enter("a pale one")
	term.Await("Painted.")
	h.Contains(t, host.Model.Last().Conversation(), "a pale one")
	h.Lacks(t, host.Model.Last().Conversation(), "mistake")
}

func TestTUISaysWhenEnterWillCutAReplyShort(t *testing.T) {
	t.Parallel()
	host := h.Start(t)
	host.Model.Script(h.Stall("Going left.", nil, nil), h.Say("Went right."))
	term := host.TUI()
	term.Enter("/busy interrupt")
	term.Enter("start")
	term.Await("Going left.", "Enter cuts this reply short")
	term.Enter("go right")
	term.Await("↳ go right", "Went right.", tuiIdle)
}

func TestTUIPromptTakesLinesPastesHistoryAnEditorAndCompletions(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t)
	w.Write("my editor", "#!/bin/sh\nread -r typed; echo \"$(cat \"$1\") $typed\" >\"$1\"\n")
	w.Write("src/größe.go", "")
	w.Env = append(w.Env, "EDITOR=echo in-the-editor; './my editor'")
	w.Model.Always(func(r h.Request) h.Reply { return h.Say(fmt.Sprintf("Reply %d.", len(r.Messages)/2)) })
	term := w.Serve().TUI()
	sent := func(reply, want string) {
		t.Helper()
		term.Press("Enter")
		term.Await(reply, tuiIdle)
		messages := w.Model.Last().Messages
		h.Equal(t, "the prompt", messages[len(messages)-1].Text(), want)
	}
	term.Type("one\\\rtwo\n日本👍🏽")
	term.Press("BSpace", "Up", "C-a")
	term.Paste("a\n\tb\n")
	sent("Reply 1.", "one\na\n\tb\ntwo\n日本")

	term.Type("see @sr")
	term.Await("src/")
	term.Press("Tab")
	term.Await("größe.go")
	term.Press("Tab", "C-g")
	term.Await("in-the-editor")
	term.Enter("edited")
	term.Await("> see @src/größe.go  edited")
	sent("Reply 2.", "see @src/größe.go  edited")

	term.Type("/ag")
	term.Await("List the subagents")
	term.Press("Tab")
	term.Await("  pause", "  resume")
	term.Press("Tab", "Enter", "BTab")
	term.Await("> /agents pause", "mode ask")
	term.Enter("/agents")
	term.Await("paused")

	again := w.TUI()
	again.Press("Up", "Up", "Up")
	again.Await("> see @src/größe.go  edited")
}

func TestTUIExportsRollsBackAndFindsSessions(t *testing.T) {
	t.Parallel()
	h.Need(t, "git")
	host := h.Start(t)
	host.Write("kept.txt", "x")
	host.Model.Script(h.Say("About zebras."), h.Calls(h.Tool("write_file", h.Args{"path": "made.txt", "content": "new\n"})), h.Say("Made it."))
	term := host.TUI()
	term.Enter("first topic")
	term.Await("About zebras.", tuiIdle)
	term.Type("/export my chat.md\r/export my chat.md\r/save\r/reload\r/nonsense\r/new\r")
	term.Await("Wrote "+host.Path("my chat.md"), "exists already", "hermes_conversation_", "There is no /nonsense")
	h.Contains(t, host.Read("my chat.md"), "About zebras.")

	term.Enter("second topic")
	term.Await("Made it.", tuiIdle)
	term.Enter("/rollback 1")
	term.Await("Would delete", "Roll back?")
	term.Press("Enter")
	term.Await("Nothing was rolled back.")
	h.Equal(t, "the file is there after a preview", host.Exists("made.txt"), true)
	term.Enter("/rollback 1")
	term.Await("Roll back?")
	onlySession(host).Slash("/checkpoint moves the positions")
	term.Enter("y")
	term.Await("Deleted:")
	h.Equal(t, "the file is there after the rollback", host.Exists("made.txt"), false)

	term.Press("C-r")
	term.Await("Search sessions", "first topic")
	term.Enter("zebra")
	term.Await("sidecar · first topic", "About zebras.")
}

func TestTUIKeepsEscapesOutAndFitsANarrowTerminalWithoutColour(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t)
	w.Env = append(w.Env, "NO_COLOR=1")
	const evil = "\x1b]0;owned\a\x1b[31m\x1b]52;c;b3duZWQ=\a\u009b5m\u202e"
	w.Write("evil.txt", "from"+evil+"file\n")
	w.Write("old/file", "x")
	long := "rm -rf old" + strings.Repeat("\necho filler", 30) + "\necho the-very-end"
	w.Model.Script(func(rw http.ResponseWriter, r *http.Request) {
		h.Delta(rw, h.Args{"content": "from\x1b"})
		h.Delta(rw, h.Args{"content": evil[1:] + "model " + strings.Repeat("word ", 16) + "last"})
		h.Calls(h.Shell("cat evil.txt"))(rw, r)
	}, h.Calls(h.Call{ID: "long", Name: "terminal", Arguments: h.Shell(long).Arguments}))
	term := w.Serve().TUI()
	term.Enter("go")
	term.Await("Needs your consent")
	term.Resize(60, 20)
	term.Await("╭"+strings.Repeat("─", 57)+"╮\n", "the whole card is above", "mode risk", "connected")
	h.Contains(t, term.Scrollback(), "from5mmodel", "from5mfile", "echo the-very-end")
	term.Choose("n")
	term.Await("done", tuiIdle)
	term.Resize(120, 30)
	screen := term.Await("\n" + strings.Repeat("─", 119) + "\n")
	h.Equal(t, "prompts on the screen", strings.Count(screen, tuiIdle), 1)
	h.Lacks(t, term.Raw(), "\x1b]0;", "\x1b]52", "\u009b", "\u202e", "\x1b[3J")
	h.Equal(t, "a colour", regexp.MustCompile(`\x1b\[(3|4|9|10)[0-8][;m]`).FindString(term.Raw()), "")
}

func TestTUIGoesOnAfterTheHostCrashes(t *testing.T) {
	t.Parallel()
	for name, resumed := range map[string]bool{"a new session": false, "a resumed one": true} {
		t.Run(name, func(t *testing.T) {
			host := h.Start(t)
			host.Model.Script(h.Say("Earlier reply."), h.Stall("Half", nil, nil), h.Say("Going on."))
			host.Env = append(host.Env, "OPENAI_API_KEY=the-key-of-this-shell")
			term := host.TUI()
			term.Enter("hello")
			term.Await("Earlier reply.", tuiIdle)
			if resumed {
				term.Close()
				term = host.TUI("--resume", "hello")
			}
			term.Enter("long job")
			term.Await("Half")
			host.Signal(syscall.SIGKILL)
			term.Await("The host crashed during this input", "again: long job", "Enter has the model go on", "· connected")
			term.Press("Enter")
			term.Await("Going on.")
			h.Equal(t, "the key", host.Model.Last().Authorization, "Bearer the-key-of-this-shell")
			h.Equal(t, "times that the history is shown", strings.Count(term.Scrollback(), "Earlier reply."), 1)
		})
	}
}

func TestTUIShowsWhatHappenedWhileItWasSuspended(t *testing.T) {
	t.Parallel()
	host := h.Start(t)
	host.Model.Script(h.Say("Done."), h.Say("Done."))
	term := host.Terminal(100, 40, "bash", "--norc", "-i")
	term.Enter("'" + strings.Join(host.TUICommand(), "' '") + "'")
	term.Await("· connected")
	term.Enter("first job")
	term.Await("Done.", tuiIdle)
	term.Press("C-z")
	term.Await("Stopped")
	host.Signal(syscall.SIGKILL)
	other := onlySession(host.Serve())
	h.Do(other.Client, wire.SessionSetKey, wire.KeyParams{SessionRef: other.SessionRef})
	other.Turn("second job") // Its reply is the same as the first one's.
	term.Enter("fg")
	term.Await("> second job\n\nDone.")
}

func TestTUIKeepsASessionLocalDespiteARelay(t *testing.T) {
	t.Parallel()
	near := relayTo(t, h.Start(t).URL, "not-the-token-0123456789")
	near.Model.Script(h.Say("Answered here."))
	term := near.TUI("--local")
	term.Enter("hello")
	term.Await("Answered here.")
}

func TestTUISaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	w := h.NewWorld(t)
	w.Terminal(200, 20, w.TUICommand("--resume", "nothing")...).Await(`no session has the id or title "nothing"`)
	broken := h.NewWorld(t)
	broken.Write(filepath.Join(broken.Home, "sidecar.toml"), "[model\n")
	broken.Terminal(200, 20, broken.TUICommand()...).Await("sidecar.toml")
}
