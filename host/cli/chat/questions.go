package chat

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/sdk/wire"
)

func (v *view) showQuestion(prompt wire.Prompt) {
	v.note(console.Bold, indent("The model asks: ", prompt.Question))
	for i, choice := range prompt.Choices {
		v.note(console.Plain, indent(fmt.Sprintf("  %d. ", i+1), choice))
	}
	if len(prompt.Choices) == 0 {
		v.note(console.Yellow, "Type your answer; Enter alone skips.")
	} else {
		v.note(console.Yellow, "Type a number or your own answer; Enter alone skips.")
	}
}

func (s *session) answerQuestion(prompt wire.Prompt, line string) error {
	if n, err := strconv.Atoi(strings.TrimSpace(line)); err == nil && n >= 1 && n <= len(prompt.Choices) {
		line = prompt.Choices[n-1]
	}
	return s.checkAnswer(call(s, wire.ClarifyRespond, wire.ClarifyParams{
		SessionID: s.ref.SessionID, PromptID: prompt.PromptID, ExecutionGeneration: &prompt.ExecutionGeneration, Answer: line,
	}))
}

func (s *session) checkAnswer(resolution wire.Resolution, err error) error {
	if errors.Is(err, wire.StaleGeneration) || resolution.Status == wire.AlreadyResolved {
		s.view.note(console.Yellow, "That answer came too late: the request had already ended.")
		return nil
	}
	return err
}
