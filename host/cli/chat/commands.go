package chat

import (
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/wire"
)

// isSlashCommand tells /help from a prompt that begins with a path.
func isSlashCommand(text string) bool {
	words := strings.Fields(text)
	return len(words) > 0 && strings.LastIndexByte(words[0], '/') == 0 && !strings.Contains(words[0], ".")
}

// runSlashCommand has the host run a command, and submits the prompt that it may give.
func (s *session) runSlashCommand(text string) error {
	result, err := call(s, wire.SlashExec, wire.SlashParams{SessionRef: s.ref, Command: text})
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
