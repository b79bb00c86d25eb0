package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type chatCommand struct {
	sessionFlags
}

func (cmd chatCommand) Run(p *Program) error {
	return p.withHost(func(h home.Home, c *client.Client) error {
		options, err := cmd.options(p, h, c)
		if err != nil {
			return err
		}
		if console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stdout) {
			return exitOnSignal(chat.Converse(c, options, model.ErrNoModel))
		}
		return runLines(c, options)
	})
}

// runLines takes each line of stdin as an input. It goes on after one that
// fails or is blocked, and exits as the last of those would have.
func runLines(c *client.Client, options chat.Options) error {
	script, err := chat.OpenScript(c, options, false, false)
	if err != nil {
		return err
	}
	defer script.Close()
	if !script.HasModel() {
		fmt.Fprintln(os.Stderr, model.ErrNoModel)
	}
	var failure error
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, wire.MaxRequestBytes)
	for lines.Scan() {
		line := strings.TrimPrefix(lines.Text(), byteOrderMark)
		if chat.IsBlank(line) {
			continue
		}
		outcome, err := script.Turn(line)
		if err != nil {
			return exitOnSignal(err)
		}
		if err := exitOf(outcome); err != nil {
			failure = exitError{report(err), errReported}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLong
	} else if lines.Err() != nil {
		return fmt.Errorf("reading stdin: %w", lines.Err())
	}
	return failure
}
