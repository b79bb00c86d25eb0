package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

// Browser is a headless Chromium, which tests/node/browser.js drives.
type Browser struct {
	steps   io.Writer
	lastID  atomic.Int64
	waiting sync.Map // of channels, by a step's id
	ended   chan struct{}
}

type stepOutcome struct {
	ID           int64
	Value, Error string
}

// NewBrowser starts one, with any further flags of Chromium's. It stops when the test ends.
func NewBrowser(t testing.TB, flags ...string) *Browser {
	t.Helper()
	chromium := Need(t, "chromium")
	cmd := exec.Command(Node(t), filepath.Join(Repo, "tests/node/browser.js"), chromium, fmt.Sprint(Patience.Milliseconds()/2))
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}, os.Stderr
	stdin, err := cmd.StdinPipe()
	Must(t, err)
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())
	b := &Browser{steps: stdin, ended: make(chan struct{})}
	go func() {
		defer close(b.ended)
		for outcomes := json.NewDecoder(stdout); ; {
			var outcome stepOutcome
			if outcomes.Decode(&outcome) != nil {
				return
			}
			waiter, _ := b.waiting.LoadAndDelete(outcome.ID)
			waiter.(chan stepOutcome) <- outcome
		}
	}()
	t.Cleanup(func() {
		Must(t, stdin.Close())
		Receive(t, "the browser to end", b.ended)
		Must(t, cmd.Wait())
	})
	return b
}

// Tab has storage of its own. An uncaught error or a breach of the page's policy fails its test.
type Tab struct {
	t       testing.TB
	browser *Browser
	id      int64
}

func (b *Browser) NewTab(t testing.TB) *Tab {
	t.Helper()
	tab := &Tab{t, b, b.lastID.Add(1)}
	tab.Do("open")
	t.Cleanup(func() { tab.Do("close") })
	return tab
}

// Do runs one of the steps in tests/node/browser.js, each of which waits for its element.
func (tab *Tab) Do(step string, args ...any) string {
	tab.t.Helper()
	b, answer := tab.browser, make(chan stepOutcome, 1)
	id := b.lastID.Add(1)
	b.waiting.Store(id, answer)
	Must(tab.t, json.NewEncoder(b.steps).Encode(Args{"id": id, "tab": tab.id, "step": step, "args": args}))
	outcome := stepOutcome{Error: "the browser has ended"}
	select {
	case outcome = <-answer:
	case <-b.ended:
	}
	if outcome.Error != "" {
		tab.t.Fatalf("%s %.200v: %s", step, args, outcome.Error)
	}
	return outcome.Value
}

// Sees waits until, for each text, a visible match of the selector holds it.
func (tab *Tab) Sees(selector string, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		tab.Do("sees", selector, text)
	}
}

// Send enters a line at the prompt.
func (tab *Tab) Send(text string) {
	tab.t.Helper()
	tab.Do("fill", "Message", text)
	tab.Do("press", "Enter")
}

// Join loads the page as a desktop shell does, and returns a second viewer of its new session.
func (tab *Tab) Join(h *Host) *Session {
	tab.t.Helper()
	tab.Do("go", h.URL+"/#token="+h.Token)
	tab.Sees("h1", "New session")
	return h.Resume(tab.Do("eval", "sessionStorage.session"))
}
