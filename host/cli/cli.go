// Package cli is the command line: the host's `serve`, and the commands that
// are its clients.
package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/sdk"
)

// Program is what main.go puts into the binary.
type Program struct {
	Version  string
	Defaults []byte // the embedded sidecar.toml
	Plugins  []*sdk.Plugin
	SDK      fs.FS // go.mod, go.sum and the plugin SDK's source
}

// commands has one line per command. Each type has Run(*Program) error.
type commands struct {
	Chat     chatCommand     `cmd:"" default:"withargs" help:"Chat in the current folder (the default; takes --continue, --model, --mode)."`
	Run      runCommand      `cmd:"" help:"Do one turn, for scripts."`
	Web      webCommand      `cmd:"" help:"Chat in the browser, with sessions and checkpoints."`
	ACP      acpCommand      `cmd:"" name:"acp" help:"Be an editor's agent: the Agent Client Protocol on stdio."`
	Setup    setupCommand    `cmd:"" help:"Connect a model: check it, then save it and its key."`
	Serve    serveCommand    `cmd:"" help:"Run the host, for an app or another client to attach to."`
	Sessions sessionsCommand `cmd:"" help:"List or search past sessions."`
	Rollback rollbackCommand `cmd:"" help:"List this folder's checkpoints, or go back to one."`
	Export   exportCommand   `cmd:"" help:"Write a session as JSON, Markdown or HTML."`
	Import   importCommand   `cmd:"" help:"Add sessions from JSON exports: all of them, or none."`
	Backup   backupCommand   `cmd:"" help:"Copy the whole home into a zip file, also while a host runs."`
	Restore  restoreCommand  `cmd:"" help:"Put a backup in place of the home's contents."`
	Policy   policyCommand   `cmd:"" help:"Explain verdicts."`
	Grants   grantsCommand   `cmd:"" help:"List or revoke what you have allowed for a session or always."`
	Audit    auditCommand    `cmd:"" help:"Show the record of calls, and who allowed each."`
	Plugin   pluginCommand   `cmd:"" help:"Add, list, reload and remove plugins."`
	Tool     toolCommand     `cmd:"" help:"List the tools, or call one."`
	Doctor   doctorCommand   `cmd:"" help:"Check the settings, model, plugins, sandbox and interpreters."`
	Version  versionCommand  `cmd:"" help:"Print the version and the commit."`

	Completion completionCommand `cmd:"" help:"Print the completion script for bash, zsh or fish."`
	Complete   completeCommand   `cmd:"" hidden:""`
}

const (
	exitFailed      = 1
	exitUsage       = 2
	exitBlocked     = 3
	exitInterrupted = 130
)

// exitError is a failure with an exit code other than exitFailed.
type exitError struct {
	code int
	error
}

// errReported in an exitError means that its message has been printed already.
var errReported = errors.New("failed")

// Main runs the command that args name, which do not include the program's own
// name, and returns the exit code.
func Main(p Program, args []string) int {
	self.KeepDescriptors()
	if err := dispatch(&p, args); err != nil {
		return report(err)
	}
	return 0
}

// report prints a failure and returns its exit code.
func report(err error) int {
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitFailed, err}
	}
	if exit.error != errReported {
		fmt.Fprintln(os.Stderr, "sidecar:", console.Escape(err.Error()))
	}
	return exit.code
}

// grammar is the one command that args name, if they do: describing them all would be a tenth of the host's start.
func grammar(args []string) any {
	for field := range reflect.TypeFor[commands]().Fields() {
		if len(args) > 0 && args[0] == strings.ToLower(field.Name) {
			return reflect.New(reflect.StructOf([]reflect.StructField{{Name: field.Name, Type: field.Type, Tag: field.Tag}})).Interface()
		}
	}
	return &commands{}
}

func dispatch(p *Program, args []string) error {
	if len(args) == 1 && args[0] == "--version" {
		return versionCommand{}.Run(p)
	}
	parser, err := kong.New(grammar(args),
		kong.Name("sidecar"),
		kong.Description("An agent that acts on this computer, and asks before anything risky."),
		kong.Help(helpWithExamples),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return exitError{exitUsage, fmt.Errorf("%w; see `sidecar --help`", err)}
	}
	return command.Run(p)
}
