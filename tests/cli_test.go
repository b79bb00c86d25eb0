//go:build unix

package tests

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	"github.com/sidecar/sidecar/tests/harness"
)

// cliUser is a user's shell, in a project with the folders a and b, and no host yet.
type cliUser struct {
	*testing.T
	*harness.World
}

func newCLIUser(t *testing.T) *cliUser {
	t.Parallel()
	u := &cliUser{t, harness.NewWorld(t)}
	u.Env = append(u.Env, "NO_COLOR=1")
	u.Write("a/file", "")
	u.Write("b/file", "")
	return u
}

func (u *cliUser) withoutModel() *cliUser {
	bare := *u.World
	bare.Env = slices.DeleteFunc(slices.Clone(u.Env), func(variable string) bool { return strings.HasPrefix(variable, "OPENAI_") })
	return &cliUser{u.T, &bare}
}

func (u *cliUser) run(wantCode int, stdin string, args ...string) (stdout, stderr string) {
	u.Helper()
	outcome := u.World.Run(stdin, args...)
	if outcome.Code != wantCode {
		u.Errorf("sidecar %q: want exit code %d, got %+v", args, wantCode, outcome)
	}
	return outcome.Stdout, outcome.Stderr
}

// cliTerminal is a command on a pseudo-terminal.
type cliTerminal struct {
	*cliUser
	cmd    *exec.Cmd
	tty    *os.File
	mu     sync.Mutex
	screen string
	seen   int
}

func (u *cliUser) terminal(args ...string) *cliTerminal {
	term := &cliTerminal{cliUser: u, cmd: u.Command(args...)}
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	harness.Must(u.T, err)
	u.Cleanup(func() {
		_, _ = term.cmd.Process.Signal(syscall.SIGHUP), term.tty.Close()
		if _ = term.cmd.Wait(); u.Failed() {
			u.Logf("the screen:\n%s", term.text())
		}
	})
	go func() {
		for buffer := make([]byte, 32<<10); ; {
			n, err := term.tty.Read(buffer)
			if err != nil {
				return
			}
			term.mu.Lock()
			term.screen += string(buffer[:n])
			term.mu.Unlock()
		}
	}()
	return term
}

func (term *cliTerminal) text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen
}

// see waits for each text in turn, after what was seen before.
func (term *cliTerminal) see(wants ...string) *cliTerminal {
	term.Helper()
	for _, want := range wants {
		harness.Eventually(term.T, "the screen shows "+want, func() bool { return strings.Contains(term.text()[term.seen:], want) })
		term.seen += strings.Index(term.text()[term.seen:], want) + len(want)
	}
	return term
}

func (term *cliTerminal) press(keys string) *cliTerminal {
	_, err := term.tty.WriteString(keys)
	harness.Must(term.T, err)
	return term
}

func (term *cliTerminal) exits(code int) {
	term.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = term.cmd.Process.Kill() }).Stop()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.Fatalf("%v, want exit code %d", err, code)
	}
}

func TestRunNeedsNoSetUpAndItsHostLeaves(t *testing.T) {
	u := newCLIUser(t).withoutModel()
	if stdout, stderr := u.run(0, "", "run", "!echo one, two"); stdout != "one, two\n" || stderr != "" {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
	_, stderr := u.run(1, "", "run", "hello")
	harness.Contains(t, stderr, "sidecar setup", "OPENAI_API_KEY")
	harness.Eventually(t, "the idle host has gone", func() bool { return len(u.Processes()) == 0 })
}

func TestRunExitCodesSayWhatHappened(t *testing.T) {
	u := newCLIUser(t)
	u.run(2, " \n", "run")
	u.run(2, "", "run", "--mode", "bold", "hi")
	u.run(1, "", "run", "!false")
	_, stderr := u.run(3, "", "run", "!rm -rf a")
	if harness.Contains(t, stderr, "--yolo"); !u.Exists("a") {
		t.Fatal("a blocked call ran")
	}
	if u.run(0, "", "run", "--continue", "--yolo", "!rm -rf a"); u.Exists("a") {
		t.Error("--yolo did not allow the call")
	}
}

func TestRunUsesTheShellsModelAndPrintsOnlyTheReply(t *testing.T) {
	u := newCLIUser(t)
	u.withoutModel().terminal().see("no model", "> ") // keeps a host running
	u.Model.Script(harness.Say("\x1b]0;title\a\x1b[3", "1mhello"))
	stdout, _ := u.run(0, "\ufefffrom stdin\r\n", "run")
	harness.Equal(t, "stdout", stdout, "hello\n")
	request := u.Model.Last()
	harness.Equal(t, "the prompt", request.Messages[len(request.Messages)-1].Text(), "from stdin")
	harness.Equal(t, "the key", request.Authorization, "Bearer "+harness.Key)

	u.Model.Script(func(w http.ResponseWriter, r *http.Request) {
		harness.Delta(w, harness.Args{"content": "working"})
		harness.Calls(harness.Shell("echo $((6*7))"))(w, r)
	})
	stdout, stderr := u.run(0, "", "run", "count")
	harness.Equal(t, "stdout", stdout, "done\n")
	harness.Contains(t, stderr, "working", "$ echo", "42")

	u.Model.Script(harness.Calls(harness.Shell("rm -rf a")), harness.Say("\x1b[31mred"))
	stdout, _ = u.run(3, "", "run", "--json", "tidy")
	var outcome struct {
		Status, Text string
		Calls        []struct{ Result struct{ Reason string } }
	}
	harness.Must(u.T, json.Unmarshal([]byte(stdout), &outcome))
	if outcome.Status != "blocked" || len(outcome.Calls) != 1 || outcome.Calls[0].Result.Reason != "denied" || !strings.Contains(outcome.Text, "\x1b[31m") {
		t.Errorf("got %s", stdout)
	}
}

func TestCommandsStartedAtOnceShareOneHost(t *testing.T) {
	u := newCLIUser(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { u.run(0, "", "run", "!true") })
	}
	all.Wait()
}

func TestRunRelaysWhyItsHostCouldNotStart(t *testing.T) {
	u := newCLIUser(t)
	u.Configure("[log]\nlevle = 1")
	_, stderr := u.run(1, "", "run", "!true")
	if harness.Contains(t, stderr, "levle"); strings.Count(stderr, "sidecar: ") != 1 {
		t.Errorf("want one message, got %q", stderr)
	}
}

func TestASignalToRunInterruptsItsTurn(t *testing.T) {
	u := newCLIUser(t)
	term := u.terminal("run", "!echo $((6*7)); sleep 50").see("42")
	term.press("\x03").exits(130)
	if _, stderr := u.run(0, "", "run", "--continue", "!true"); stderr != "" {
		t.Errorf("the turn was still running: %s", stderr)
	}
}

func TestRunAsksOnATerminal(t *testing.T) {
	u := newCLIUser(t)
	if u.terminal("run", "!rm -rf a").see("Allow? ").press("y\r").exits(0); u.Exists("a") {
		t.Error("the approved command did not run")
	}
}

func TestPipedLinesAreInputs(t *testing.T) {
	u := newCLIUser(t)
	if stdout, _ := u.withoutModel().run(3, "!cd b\r\n\n!rm -rf ../a\ny\n!rm -rf ../a\n!pwd"); stdout != u.Path("b")+"\n" || !u.Exists("a") {
		t.Errorf("stdout %q, and a exists: %v", stdout, u.Exists("a"))
	}
}

func TestChatAsksAboutEachCallInOrder(t *testing.T) {
	u := newCLIUser(t)
	u.Model.Script(harness.Calls(harness.Shell("rm -rf a"), harness.Shell("rm -rf b")), harness.Say("\x1b]0;title\a\x1b[31mtidied"))
	term := u.terminal().see("scripted", "> ").press("tidy\r")
	term.see("consent", "rm -rf a", "project", "Allow? ").press("yes but not really\r").see("[y]", "Allow? ").press("y\r")
	term.see("consent", "rm -rf b", "Allow? ").press("n keep b\r").see("tidied", "> ").press("\x04").exits(0)
	harness.Contains(t, u.Model.Last().Body, "keep b")
	if u.Exists("a") || !u.Exists("b") {
		t.Errorf("a exists: %v, b exists: %v", u.Exists("a"), u.Exists("b"))
	}
	if screen := term.text(); strings.Contains(screen, "\x1b]") || strings.Contains(screen, "\x1b[31m") {
		t.Error("the model's escape sequences reached the terminal")
	}
}

func TestTextTypedAheadNeverAnswersACard(t *testing.T) {
	u := newCLIUser(t)
	term := u.terminal().see("> ").press("!rm -rf a\ry\r")
	if term.see("Allow? ").press("n\r").see("denied", "> y", "done"); !u.Exists("a") {
		t.Error("the command ran")
	}
}

func TestCtrlCInterruptsThenClearsThenExits(t *testing.T) {
	term := newCLIUser(t).withoutModel().terminal().see("sidecar setup", "> ")
	term.press("!echo $((6*7)); sleep 50\r").see("42").press("\x03").see("Interrupted.", "> ")
	term.press("!rm -rf a\r").see("Allow? ").press("\x03").see("withdrawn", "Interrupted.", "> ")
	term.press("junk\x03\x1b[200~!echo $((2+3))\recho $((4+5))\x1b[201~\r").see("5\r\n", "9\r\n", "> ").press("\x03").exits(0)
}

func TestContinueReturnsToACardThatAnotherClientMayAnswer(t *testing.T) {
	u := newCLIUser(t)
	u.terminal().see("> ").press("!echo $((6*7))\r").see("42", "> ").press("!rm -rf a\r").see("Allow? ").press("\x04").exits(0)
	term := u.terminal("--continue").see("42", "rm -rf a", "Allow? ")

	c, err := client.Attach(t.Context(), u.Home)
	harness.Must(u.T, err)
	defer c.Close()
	session, err := client.Call(t.Context(), c, wire.SessionResume, wire.ResumeParams{Latest: "cli"})
	harness.Must(u.T, err)
	_, err = client.Call(t.Context(), c, wire.ApprovalRespond, wire.RespondParams{SessionRef: wire.SessionRef{SessionID: session.SessionID}, Choice: wire.Once})
	harness.Must(u.T, err)
	if term.see("Answered elsewhere", "> "); u.Exists("a") {
		t.Error("the approved command did not run")
	}
}

func TestChatExplainsALostHostAndContinuesAfterIt(t *testing.T) {
	u := newCLIUser(t)
	term := u.terminal().see("> ").press("!echo $((6*7)); sleep 50\r").see("42")
	host, err := client.Identify(t.Context(), u.Home)
	harness.Must(u.T, err)
	harness.Must(u.T, syscall.Kill(host.PID, syscall.SIGKILL))
	term.see("lost the host", "--continue").exits(1)
	u.terminal("--continue").see("crashed", "> ").press("!echo $((7*8))\r").see("56")
}

func TestRunCatchesUpAfterFallingBehind(t *testing.T) {
	u := newCLIUser(t)
	stopped := make(chan struct{})
	flood := slices.Repeat([]string{strings.Repeat("x", 64<<10)}, 250) // more than the socket and the host's queue hold
	u.Model.Script(harness.Stall("begun", stopped, func(w http.ResponseWriter, r *http.Request) {
		for _, text := range flood {
			harness.Delta(w, harness.Args{"reasoning_content": text})
		}
		harness.Calls(harness.Shell("touch over"))(w, r)
	}))
	term := u.terminal("run", "think").see("begun")
	harness.Must(t, term.cmd.Process.Signal(syscall.SIGSTOP))
	close(stopped)
	harness.Eventually(t, "the flood is over", func() bool { return u.Exists("over") })
	harness.Must(t, term.cmd.Process.Signal(syscall.SIGCONT))
	term.see("fell behind", "done").exits(0)
}

func TestAClientThatTakesNoEventsDoesNotHoardThem(t *testing.T) {
	t.Parallel()
	h := harness.Start(t)
	floodThen := func(command string) harness.Reply {
		return func(w http.ResponseWriter, r *http.Request) {
			for range 240 {
				harness.Delta(w, harness.Args{"reasoning_content": strings.Repeat("x", 64<<10)})
			}
			harness.Calls(harness.Shell(command))(w, r)
		}
	}
	h.Model.Script(floodThen("true"), floodThen("touch over")) // more than the client, the socket and the host's queue hold
	s := h.Session()
	leaving := h.Resume(s.SessionID)
	s.Submit("think")
	harness.Eventually(t, "the flood is over", func() bool { return h.Exists("over") })
	leaving.Close()
	harness.Equal(t, "a reply from behind the events", harness.Do(s.Client, wire.GatewayPing, wire.None{}).OK, true)
	harness.Await(s.Client, wire.SessionReplayGap)
}

func TestTheClientNamesARefusedTokenWithoutShowingIt(t *testing.T) {
	u := newCLIUser(t)
	u.terminal().see("> ")
	host, err := client.Identify(t.Context(), u.Home)
	harness.Must(t, err)
	if _, err = client.Dial(t.Context(), host.APIOrigin, "wrong-token"); !errors.Is(err, client.ErrUnauthorized) {
		t.Fatalf("got %v", err)
	}
	harness.Lacks(t, err.Error(), "wrong-token")
}

func TestChatKeepsACardWhoseAnswerWasNotRelayed(t *testing.T) {
	t.Parallel()
	near, far, link := twoHosts(t)
	far.Model.Script(harness.Calls(counted))
	term := (&cliUser{t, near.World}).terminal().see("> ").press("tidy\r").see("Allow? ")
	link.Cut()
	term.press("y\r").see("may not have arrived", "Ctrl-C", "Allow? ")
	link.Lead(far.URL)
	term.press("y\r").see("done", "> ").press("/grants\r").see("kept on 127.0.0.1", "> ").press("\x04").exits(0)
	harness.Equal(t, "runs", far.Read("count"), "ran\n")
}
