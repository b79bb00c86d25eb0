package chat

import (
	"os"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/wire"
)

// IsSlashCommand tells /help from a prompt that begins with a path.
func IsSlashCommand(text string) bool {
	words := strings.Fields(text)
	return len(words) > 0 && strings.LastIndexByte(words[0], '/') == 0 && !strings.Contains(words[0], ".")
}

// runSlashCommand has the host run a command, and submits the prompt that it may give.
func (s *session) runSlashCommand(text string) error {
	result, err := s.awaitSlashCommand(text)
	if err != nil {
		return err
	}
	if result.Type == "send" {
		s.view.showInput(result.Display)
		return s.submitInput(result.Message)
	}
	s.last = Outcome{SessionID: s.ref.SessionID, Status: wire.TurnComplete, Text: result.Output, Calls: []Call{}}
	if s.view.live {
		s.view.stream(s.view.reply, console.Plain, result.Output)
		s.view.endLines()
	}
	return nil
}

// slowCommand is when the user is told that a command, such as /compress, is still at work.
const slowCommand = 500 * time.Millisecond

// awaitSlashCommand lets Ctrl-C and signals interrupt a command that waits for the model.
func (s *session) awaitSlashCommand(text string) (result wire.CommandResult, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = call(s, wire.SlashExec, wire.SlashParams{SessionRef: s.ref, Command: text})
	}()
	var keys chan console.Key
	if s.watching {
		keys = s.asker.keyboard.Keys
	}
	interrupt := func() {
		_, _ = call(s, wire.SessionInterrupt, wire.InterruptParams{SessionRef: s.ref}) // The command's own reply says how it ended.
	}
	for slow := time.After(slowCommand); ; {
		select {
		case <-done:
			return result, err
		case <-slow:
			s.view.note(console.Dim, "Working; Ctrl-C interrupts.")
		case key, ok := <-keys:
			if !ok {
				keys = nil
			} else if s.ahead = append(s.ahead, key); key == console.CtrlC {
				s.ahead = nil
				interrupt()
			}
		case signal := <-s.signals:
			if interrupt(); signal != os.Interrupt || !s.watching {
				<-done
				return result, ErrSignal
			}
		}
	}
}
