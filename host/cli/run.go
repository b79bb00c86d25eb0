package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type runCommand struct {
	sessionFlags
	JSON   bool     `help:"Print one JSON object in place of the reply."`
	Prompt []string `arg:"" optional:"" sep:"none" help:"The prompt, or !command. A - stands for stdin, which is also the default."`
}

const byteOrderMark = "\ufeff"

var errTooLong = exitError{exitUsage, errors.New("the input is too long; put it in a file and name that in the prompt")}

func (cmd runCommand) Run(p *Program) error {
	prompt, err := cmd.readPrompt()
	if err != nil {
		return err
	}
	outcome := chat.Outcome{Calls: []chat.Call{}}
	err = p.withHost(func(h home.Home, c *client.Client) error {
		options, err := cmd.options(p, h, c)
		if err != nil {
			return err
		}
		script, err := chat.OpenScript(c, options, cmd.JSON, console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stderr))
		if err != nil {
			return err
		}
		defer script.Close()
		outcome, err = script.Turn(prompt)
		return err
	})
	if errors.Is(err, chat.ErrSignal) {
		outcome.Status = wire.TurnInterrupted
	} else if err != nil {
		outcome.Status, outcome.Error = wire.TurnError, err.Error()
	} else {
		err = exitOf(outcome)
	}
	if cmd.JSON {
		err = errors.Join(err, printJSON(outcome))
	}
	return exitOnSignal(err)
}

func (cmd runCommand) readPrompt() (string, error) {
	words := cmd.Prompt
	if len(words) == 0 && !console.IsTerminal(os.Stdin) {
		words = []string{"-"}
	}
	if i := slices.Index(words, "-"); i >= 0 {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, wire.MaxRequestBytes+1))
		if err != nil {
			return "", fmt.Errorf("reading stdin: %w", err)
		}
		if len(piped) > wire.MaxRequestBytes {
			return "", errTooLong
		}
		words[i] = strings.TrimPrefix(string(piped), byteOrderMark)
		if i > 0 {
			words[i] = "\n\n" + words[i]
		}
	}
	prompt := strings.TrimSpace(strings.Join(words, " "))
	if chat.IsBlank(prompt) {
		return "", exitError{exitUsage, errors.New(`the prompt is empty; give one, as in: sidecar run "list the TODOs"`)}
	}
	return prompt, nil
}

func printJSON(value any) error {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := fmt.Print(console.Escape(line.String())) // JSON itself leaves some controls raw.
	return err
}

func exitOf(outcome chat.Outcome) error {
	switch outcome.Status {
	case wire.TurnComplete:
		return nil
	case wire.TurnInterrupted:
		return exitError{exitInterrupted, errors.New("the turn was interrupted")}
	case chat.TurnBlocked:
		return exitError{exitBlocked, errors.New(outcome.Error)}
	}
	return errors.New(outcome.Error)
}

func exitOnSignal(err error) error {
	if errors.Is(err, chat.ErrSignal) {
		return exitError{exitInterrupted, err}
	}
	return err
}
