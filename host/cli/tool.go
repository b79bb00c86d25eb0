package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type toolCommand struct {
	List toolList `cmd:"" default:"withargs" help:"List the tools. This is the default."`
	Call toolCall `cmd:"" help:"Call one tool through the gate, without a model."`
}

type toolList struct {
	JSON bool `help:"Print one JSON object a line, with the schema."`
}

func (cmd toolList) Run(p *Program) error {
	type row struct {
		Plugin string `json:"plugin"`
		wire.PluginTool
	}
	return p.withHost(func(_ home.Home, c *client.Client) error {
		plugins, err := pluginsHere(c)
		if err != nil {
			return err
		}
		var rows []row
		for _, plugin := range plugins {
			for _, tool := range plugin.Tools {
				rows = append(rows, row{plugin.Name, tool})
			}
			if plugin.State == wire.PluginStarting && len(plugin.Tools) == 0 {
				plugin.Problems = append(plugin.Problems, wire.Problem{Text: "it is still starting", Mend: "`sidecar plugin reload` waits for it"})
			}
			defer printProblems(plugin)
		}
		return printList(rows, cmd.JSON, "There are no tools.", []string{"NAME", "PLUGIN", "DESCRIPTION"}, func(r row) []string {
			line, _, _ := strings.Cut(r.Description, "\n")
			sentence, _, _ := strings.Cut(line, ". ")
			return []string{r.Name, r.Plugin, fmt.Sprintf("%.90s", strings.TrimSuffix(sentence, "."))}
		})
	})
}

type toolCall struct {
	Mode *string `xor:"mode" enum:"read-only,ask,risk,yolo" placeholder:"MODE" help:"What asks first: ask (everything), risk or yolo (nothing). read-only refuses every change."`
	Yolo bool    `xor:"mode" help:"The same as --mode yolo."`
	Name string  `arg:"" help:"As shown by sidecar tool list."`
	Args string  `arg:"" optional:"" name:"json" default:"{}" help:"The arguments, as a JSON object. A - stands for stdin."`
}

func (cmd toolCall) Run(p *Program) error {
	args, err := cmd.arguments()
	if err != nil {
		return err
	}
	return exitOnSignal(p.withHost(func(h home.Home, c *client.Client) error {
		options, err := sessionFlags{Mode: cmd.Mode, Yolo: cmd.Yolo}.options(p, h, c)
		if err != nil {
			return err
		}
		options.Create.Hidden = true // so that --continue passes it over
		script, err := chat.OpenScript(c, options, true, console.IsTerminal(os.Stdin) && console.IsTerminal(os.Stderr))
		if err != nil {
			return err
		}
		defer script.Close()
		outcome, err := script.Call(cmd.Name, args)
		if err != nil {
			return err
		}
		if len(outcome.Calls) == 0 {
			return exitOf(outcome)
		}
		call := outcome.Calls[len(outcome.Calls)-1] // those that it made end before it
		text := string(call.Result)
		_ = json.Unmarshal(call.Result, &text) // unless it is plain text, it stays JSON
		if console.IsTerminal(os.Stdout) {
			text = console.Escape(text)
		}
		fmt.Println(strings.TrimSuffix(text, "\n"))
		if err := exitOf(outcome); err != nil || !call.IsError {
			return err
		}
		return exitError{exitFailed, errReported}
	}))
}

func (cmd toolCall) arguments() (args map[string]json.RawMessage, err error) {
	text := []byte(cmd.Args)
	if cmd.Args == "-" {
		if text, err = io.ReadAll(io.LimitReader(os.Stdin, wire.MaxRequestBytes+1)); err != nil {
			return nil, fmt.Errorf("reading stdin: %w", err)
		} else if len(text) > wire.MaxRequestBytes {
			return nil, exitError{exitUsage, fmt.Errorf("the arguments are over the limit of %d MiB", wire.MaxRequestBytes>>20)}
		}
	}
	if json.Unmarshal([]byte(strings.TrimPrefix(string(text), byteOrderMark)), &args) != nil || args == nil {
		return nil, exitError{exitUsage, errors.New(`the arguments must be one JSON object in single quotes, such as '{"path": "notes.txt"}'`)}
	}
	return args, nil
}
