package chat

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Script runs turns one at a time, with replies on stdout and all else on stderr.
type Script struct{ *session }

// OpenScript writes nothing to stdout if quiet. If attended, it asks for
// consent on stdin and stderr, which must be a terminal.
func OpenScript(c *client.Client, options Options, quiet, attended bool) (Script, error) {
	reply := console.Discard()
	if !quiet {
		reply = console.NewScreen(os.Stdout)
	}
	view := newView(reply, console.NewScreen(os.Stderr), !quiet && console.IsTerminal(os.Stdout))
	s, snapshot, err := open(c, options, view)
	if err != nil {
		return Script{}, err
	}
	if len(snapshot.Prompts) > 0 {
		s.close()
		return Script{}, errors.New("the session is waiting for an answer; give it with `sidecar --continue` on a terminal")
	}
	if snapshot.Running {
		view.note(console.Dim, "Waiting for the session's running turn to end.")
	}
	if snapshot.MessageCount > 0 && options.Create.ApprovalMode == "" && s.info.ApprovalMode == "yolo" {
		view.note(console.Yellow, "This session is in yolo mode; --mode risk makes it ask again.")
	}
	view.unattended = !attended
	if attended {
		s.asker = newAsker(view)
	}
	return Script{s}, nil
}

// HasModel says whether a prompt can be answered.
func (s Script) HasModel() bool { return s.info.Model != "" }

// Close leaves the terminal as it was found.
func (s Script) Close() { s.close() }

// Turn runs one input to its end. After a signal it interrupts the turn, and returns ErrSignal.
func (s Script) Turn(text string) (Outcome, error) {
	return s.follow(func() error { return s.submit(text) })
}

// Call is Turn for one call of a tool.
func (s Script) Call(name string, args map[string]json.RawMessage) (Outcome, error) {
	return s.follow(func() error {
		receipt, err := call(s.session, wire.CallTool, wire.CallParams{SessionRef: s.ref, Name: name, Args: args, Unattended: s.asker == nil})
		if err == nil {
			s.expect(receipt, false)
		}
		return err
	})
}

func (s Script) follow(submit func() error) (Outcome, error) {
	s.catchSignals()
	defer signal.Stop(s.signals) // Between turns there is nothing to stop first.
	err := submit()
	for err == nil && s.input != nil {
		err = s.step()
	}
	s.asker.close()
	if !s.view.live {
		s.view.stream(s.view.reply, console.Plain, s.last.Text)
	}
	s.view.endLines()
	return s.last, err
}

func (s Script) step() error {
	var retry <-chan time.Time
	var keys chan console.Key
	// The terminal is ours only while there is something to ask, because other
	// programs of a pipeline may be using it.
	if s.asker != nil && len(s.asker.open) > 0 {
		if err := s.asker.grab(); err != nil {
			return err
		}
		keys, retry = s.asker.keyboard.Keys, s.asker.present()
	} else {
		s.asker.close()
	}

	select {
	case event, ok := <-s.events:
		return s.handle(event, ok)
	case key, ok := <-keys:
		if !ok || key == console.CtrlC || key == console.CtrlD && s.asker.answer.Empty() {
			return s.stop()
		}
		if s.asker.drawn {
			return s.asker.press(s.session, key)
		}
		s.asker.noteTyping()
	case <-s.signals:
		return s.stop()
	case <-retry:
	}
	return nil
}
