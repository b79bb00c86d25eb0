package chat

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// conversation is a session with a person at the terminal.
type conversation struct {
	*session
	prompt *console.Editor
}

var errQuit = errors.New("quit")

// Converse chats on the terminal until the user leaves. noModel says how to connect a model.
func Converse(c *client.Client, options Options, noModel error) error {
	screen := console.NewScreen(os.Stdout)
	view := newView(screen, screen, true)
	s, snapshot, err := open(c, options, view)
	if err != nil {
		return err
	}
	defer s.close()
	s.catchSignals()
	s.watching, s.asker = true, newAsker(view)
	talk := &conversation{session: s, prompt: console.NewEditor(screen, "> ")}
	view.editors = append(view.editors, talk.prompt)
	if err := s.asker.grab(); err != nil {
		return err
	}

	view.note(console.Dim, fmt.Sprintf("sidecar in %s (%s, mode %s)", s.info.Cwd, cmp.Or(s.info.Model, "no model"), s.info.ApprovalMode))
	view.note(console.Dim, "!command runs a command, /help lists more, Ctrl-C interrupts, Ctrl-D exits.")
	if s.info.Model == "" {
		view.note(console.Yellow, noModel.Error())
	}
	view.showHistory(snapshot.Messages)
	s.adopt(snapshot)
	if s.cutShort {
		view.note(console.Yellow, "Press Enter to have the model go on from there, or type something else.")
	}

	for err == nil {
		err = talk.step()
	}
	if !errors.Is(err, errQuit) {
		return err
	}
	if s.busy() {
		view.note(console.Dim, "The turn goes on without you; `sidecar --continue` returns to it.")
	}
	return nil
}

// step waits for one thing to happen, and handles it.
func (c *conversation) step() error {
	var retry <-chan time.Time
	switch {
	case c.busy():
		c.prompt.Hide()
		retry = c.asker.present()
	case len(c.ahead) > 0:
		key := c.ahead[0]
		c.ahead = c.ahead[1:]
		return c.pressAtPrompt(key)
	default:
		c.prompt.Show()
	}

	select {
	case event, ok := <-c.events:
		return c.handleAndTell(event, ok)
	case key, ok := <-c.asker.keyboard.Keys:
		if !ok {
			return errQuit
		}
		return c.press(key)
	case signal := <-c.signals:
		if signal == os.Interrupt {
			return c.press(console.CtrlC)
		}
		return c.stop()
	case <-retry:
		return nil
	}
}

// handleAndTell also says why a turn ended early, which a script learns from its Outcome.
func (c *conversation) handleAndTell(event client.Event, connected bool) error {
	if event.Type == wire.MessageStart.Type && !c.prompt.Empty() {
		c.asker.noteTyping() // Another client's turn has cut into a sentence.
	}
	err := c.handle(event, connected)
	if end, ok := client.Payload(wire.MessageComplete, event); ok {
		switch end.Status {
		case wire.TurnInterrupted:
			c.view.note(console.Yellow, "Interrupted.")
		case wire.TurnError:
			c.view.note(console.Red, cmp.Or(end.FailureReason, end.Text))
		}
		c.view.note(console.Plain, "")
	}
	return err
}

func (c *conversation) press(key console.Key) error {
	switch {
	case !c.busy():
		return c.pressAtPrompt(key)
	case key == console.CtrlC:
		c.ahead = nil
		return c.interrupt()
	case key == console.CtrlD && c.asker.answer.Empty() && (c.asker.drawn || len(c.ahead) == 0):
		return errQuit
	case c.asker.drawn:
		return c.asker.press(c.session, key)
	}
	c.ahead = append(c.ahead, key)
	c.asker.noteTyping()
	return nil
}

func (c *conversation) pressAtPrompt(key console.Key) error {
	if key == console.CtrlC && c.prompt.Clear() {
		return nil
	}
	if key == console.CtrlC || key == console.CtrlD && c.prompt.Empty() {
		return errQuit
	}
	line, entered := c.prompt.Press(key)
	if entered && c.cutShort && IsBlank(line) {
		line = "sidecar crashed during the last turn. Check what was done, and go on from there."
	}
	if word := strings.TrimSpace(line); entered && (word == "/exit" || word == "/quit") {
		return errQuit
	}
	if !entered || IsBlank(line) {
		return nil
	}
	err := c.submit(line)
	if refused, ok := errors.AsType[*wire.Error](err); ok {
		c.view.note(console.Red, refused.Error())
		return nil
	}
	return err
}

// IsBlank says whether an input holds neither a prompt nor a command.
func IsBlank(text string) bool {
	text, _ = cutCommand(text)
	return strings.TrimSpace(text) == ""
}
