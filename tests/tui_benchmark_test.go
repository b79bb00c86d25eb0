package tests

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	h "github.com/sidecar/sidecar/tests/harness"
)

// timedTerminal is a bare pty, so that tmux is no part of the figures.
type timedTerminal struct {
	b    *testing.B
	tty  *os.File
	cmd  *exec.Cmd
	seen []byte
}

func startTimed(b *testing.B, w *h.World, command []string) *timedTerminal {
	term := &timedTerminal{b: b, cmd: exec.Command(command[0], command[1:]...)}
	term.cmd.Dir, term.cmd.Env = w.Project, w.Env
	var err error
	term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 100})
	h.Must(b, err)
	return term
}

func (t *timedTerminal) stop() {
	_ = t.cmd.Process.Kill()
	_ = t.cmd.Wait()
	_ = t.tty.Close()
}

func (t *timedTerminal) press(keys string) {
	_, err := t.tty.WriteString(keys)
	h.Must(t.b, err)
}

func (t *timedTerminal) await(text string) {
	defer time.AfterFunc(h.Patience, func() { _ = t.cmd.Process.Kill() }).Stop()
	for chunk := make([]byte, 1<<16); !bytes.Contains(t.seen, []byte(text)); {
		n, err := t.tty.Read(chunk)
		if t.seen = append(t.seen, chunk[:n]...); err != nil {
			t.b.Fatalf("no %q in %q", text, t.seen)
		}
	}
	t.seen = nil
}

// The empty app is bundled as the TUI is. The two take turns, so that the machine's load falls on both.
func BenchmarkTUIStart(b *testing.B) {
	w := h.NewWorld(b)
	tui, bundle := w.TUICommand(), w.Path("empty.mjs")
	build := exec.Command("node", "--input-type=module", "-e", "(await import('./build.js')).build('empty.tsx', process.argv[1])", bundle)
	build.Dir = filepath.Join(h.Repo, "clients/tui")
	h.Must(b, build.Run())
	var empty, prompt, session timings
	for b.Loop() {
		var term *timedTerminal
		empty.add(func() { term = startTimed(b, w, []string{"env", "node", bundle}); term.await("ready") })
		term.stop()
		session.add(func() {
			prompt.add(func() { term = startTimed(b, w, tui); term.await(tuiIdle) })
			term.await("sandbox")
		})
		term.stop()
		h.Eventually(b, "the host has left", func() bool { return len(w.Processes()) == 0 })
	}
	empty.report(b, "empty")
	prompt.report(b, "prompt")
	session.report(b, "session")
}

func BenchmarkTUILongSession(b *testing.B) {
	for _, size := range []int{50, 5000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			host := h.Start(b)
			messages := make([]h.Args, size)
			for i := range messages {
				messages[i] = h.Args{"role": []string{"user", "assistant"}[i%2], "content": strings.Repeat("some **words** ", 20)}
			}
			_, err := host.Connect().Raw("session.mutate", h.Args{
				"session_id": "long", "request_id": "long", "expected_revision": 0, "operation": "import",
				"payload": h.Args{"sessions": []h.Args{{"id": "long", "messages": messages}}},
			})
			h.Must(b, err)
			deltas := make(chan string, 1)
			defer close(deltas)
			host.Model.Script(func(w http.ResponseWriter, _ *http.Request) {
				for text := range deltas {
					h.Delta(w, h.Args{"content": text})
				}
			})
			term := startTimed(b, host.World, host.TUICommand("--resume", "long"))
			defer term.stop()
			term.await("sandbox")
			term.press("go\r")
			deltas <- "Streaming.\n"
			term.await("Streaming.")

			// Each step begins after a pause, as a person's keys do, so that none waits for the frame before it.
			const pause = 40 * time.Millisecond
			var echo, delta timings
			for n := 0; b.Loop(); n++ {
				letter, word := string(rune('A'+n%26)), fmt.Sprintf("word%d.", n)
				term.press("\x15key")
				time.Sleep(pause)
				echo.add(func() { term.press(letter); term.await("key" + letter) })
				time.Sleep(pause)
				delta.add(func() { deltas <- word + []string{" ", " ", " ", "\n"}[n%4]; term.await(word) })
			}
			echo.report(b, "echo")
			delta.report(b, "delta")
		})
	}
}
