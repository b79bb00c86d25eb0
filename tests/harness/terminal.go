package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Terminal is a tmux pane, on a server of its own that ends with the test.
type Terminal struct {
	*World
	dir string
}

// CardReady is on the TUI's screen while a card has the keyboard.
const CardReady = "Choose, then Enter"

var buildTUI = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("node", filepath.Join(Repo, "clients/tui/start.js"), "--build").CombinedOutput()
})

// TUICommand builds the TUI and gives the command that starts it.
// Without node or the packages the test is skipped, or in CI fails.
func (w *World) TUICommand(args ...string) []string {
	w.T.Helper()
	node := Need(w.T, "node")
	if _, err := os.Stat(filepath.Join(Repo, "node_modules/ink")); err != nil && os.Getenv("CI") != "" {
		w.T.Fatal("the TUI is not installed; run `npm ci`")
	} else if err != nil {
		w.T.Skip("the TUI is not installed; run `npm ci`")
	}
	for _, dir := range []string{"clients/tui/src", "sdk/ts/src"} {
		// Go's test cache sees only the files that this process looks at.
		Must(w.T, filepath.Walk(filepath.Join(Repo, dir), func(_ string, _ fs.FileInfo, err error) error { return err }))
	}
	if output, err := buildTUI(); err != nil {
		w.T.Fatalf("building the TUI: %v\n%s", err, output)
	}
	start, err := filepath.Abs(filepath.Join(Repo, "clients/tui/start.js"))
	Must(w.T, err)
	return append([]string{"env", "SIDECAR_BIN=" + w.Binary, node, start}, args...)
}

// TUI starts the TUI in the project, and waits until it has a session. It uses the world's host, or starts one.
func (w *World) TUI(args ...string) *Terminal {
	w.T.Helper()
	term := w.Terminal(100, 40, w.TUICommand(args...)...)
	term.Await("· connected")
	return term
}

// Terminal runs a command in the project. The pane stays when it ends.
func (w *World) Terminal(columns, rows int, command ...string) *Terminal {
	w.T.Helper()
	Need(w.T, "tmux")
	dir, err := os.MkdirTemp(w.root, "tmux")
	Must(w.T, err)
	term := &Terminal{World: w, dir: dir}
	w.T.Cleanup(term.Close)
	w.Write(filepath.Join(dir, "conf"), "set -g status off\nset -g remain-on-exit on\nset -g history-limit 20000\n")
	start := []string{"-f", filepath.Join(dir, "conf"), "new-session", "-d", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows), "-c", w.Project}
	term.Tmux(append(append(start, command...), ";", "pipe-pane", "cat >"+filepath.Join(dir, "raw"))...)
	return term
}

func (t *Terminal) command(args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(t.dir, "socket")}, args...)...)
	cmd.Env = t.Env
	return cmd
}

// Tmux runs a tmux command and returns its output.
func (t *Terminal) Tmux(args ...string) string {
	t.T.Helper()
	output, err := t.command(args...).CombinedOutput()
	if err != nil {
		t.T.Fatalf("tmux %v: %v: %s", args, err, output)
	}
	return string(output)
}

// Close closes the window, as a user would.
func (t *Terminal) Close() { _ = t.command("kill-server").Run() } // it may be closed already

// Type types text without Enter.
func (t *Terminal) Type(text string) { t.Tmux("send-keys", "-l", "--", text) }

// Press presses keys by tmux's names, such as Enter, Escape, BTab and C-g.
func (t *Terminal) Press(keys ...string) { t.Tmux(append([]string{"send-keys"}, keys...)...) }

// Enter types a line.
func (t *Terminal) Enter(text string) { t.Type(text + "\r") }

// Paste pastes text, in brackets if the program has asked for them.
func (t *Terminal) Paste(text string) {
	t.Write(filepath.Join(t.dir, "paste"), text)
	t.Tmux("load-buffer", filepath.Join(t.dir, "paste"), ";", "paste-buffer", "-p")
}

// Choose waits until the TUI's card has the keyboard, and answers it with a letter such as y or n.
func (t *Terminal) Choose(letter string) {
	t.T.Helper()
	t.Await(CardReady)
	t.Enter(letter)
}

func (t *Terminal) Resize(columns, rows int) {
	t.Tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

// Screen is the visible text.
func (t *Terminal) Screen() string { return t.Tmux("capture-pane", "-p") }

// Scrollback is all the text, the screen's included.
func (t *Terminal) Scrollback() string { return t.Tmux("capture-pane", "-p", "-S", "-") }

// Raw is the bytes that the program has written.
func (t *Terminal) Raw() string { return t.Read(filepath.Join(t.dir, "raw")) }

// Await waits until the screen shows every part, and returns it.
func (t *Terminal) Await(parts ...string) string {
	t.T.Helper()
	return t.until(parts, true)
}

// AwaitGone waits until the screen shows none of the parts, and returns it.
func (t *Terminal) AwaitGone(parts ...string) string {
	t.T.Helper()
	return t.until(parts, false)
}

func (t *Terminal) until(parts []string, shown bool) string {
	t.T.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(20 * time.Millisecond) {
		screen, fault := t.Screen(), ""
		for _, part := range parts {
			if strings.Contains(screen, part) != shown {
				fault = fmt.Sprintf("%q is on the screen: %t", part, !shown)
			}
		}
		if fault == "" {
			return screen
		}
		if time.Now().After(deadline) || strings.Contains(screen, "Pane is dead") {
			t.T.Fatalf("%s\n%s", fault, screen)
		}
	}
}
