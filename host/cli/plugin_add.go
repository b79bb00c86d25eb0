package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

type pluginAdd struct {
	Trust   bool     `help:"Believe the plugin when it calls a tool harmless."`
	Pin     bool     `help:"Refuse to launch it if the program, or an interpreter's script, changes."`
	Env     []string `placeholder:"VARIABLE" help:"A variable that the plugin gets."`
	Secret  []string `placeholder:"VARIABLE" help:"A variable that only this plugin gets, and that is masked everywhere."`
	Name    string   `arg:"" help:"A name of your choice."`
	Command []string `arg:"" passthrough:"partial" help:"The program and its arguments. Flags for sidecar go before it."`
}

func (cmd pluginAdd) Run(p *Program) error {
	table, err := cmd.table(p)
	if err != nil {
		return exitError{exitUsage, err}
	}
	return p.withHost(func(h home.Home, c *client.Client) error {
		// This also lets the plugins that are there claim their tools' names first.
		if _, err := pluginsHere(c); err != nil {
			return err
		}
		settings, err := config.Load(p.Defaults, h.Settings(), false)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(supervisor.Specs(settings), func(spec supervisor.Spec) bool { return spec.Name == cmd.Name }) {
			return fmt.Errorf("there is a plugin %s already; choose another name, or run `sidecar plugin remove %[1]s` first", cmd.Name)
		}
		tried, err := tryPlugin(h, supervisor.NewSpec(cmd.Name, table))
		if err != nil {
			return fmt.Errorf("%s was not added: %w", cmd.Name, err)
		}
		table.Guard = tried.Guard
		if err := savePlugin(h, cmd.Name, table); err != nil {
			return err
		}
		plugins, err := reloadPlugins(c, "")
		if err != nil {
			return err
		}
		return reportAdded(h, plugins, cmd.Name)
	})
}

func reportAdded(h home.Home, plugins []wire.Plugin, name string) error {
	added, found := findPlugin(plugins, name)
	if !found {
		return errOtherSettings(h)
	}
	fmt.Printf("Added %s to %s: %s\n", name, h.Settings(), toolNames(added))
	if added.Guard {
		fmt.Println("It sees every call of every tool, and none runs while it is broken.")
	}
	printProblems(added)
	if added.State == wire.PluginFailed {
		return exitError{exitFailed, errReported}
	}
	return nil
}

func (cmd pluginAdd) table(p *Program) (table config.Plugin, err error) {
	if !supervisor.ValidName(cmd.Name) {
		return table, fmt.Errorf("the name comes first and must be %s, as in: sidecar plugin add notes ./notes", supervisor.NameRule)
	}
	if p.isBuiltin(cmd.Name) {
		return table, fmt.Errorf("%s is a built-in plugin; choose another name", cmd.Name)
	}
	if slices.ContainsFunc(slices.Concat(cmd.Env, cmd.Secret), func(name string) bool { return !config.IsVariable(name) }) {
		return table, errors.New("--env and --secret take a variable's name; its value goes in the environment, or in .env in sidecar's home")
	}
	table = config.Plugin{Trusted: cmd.Trust, Env: cmd.Env, Secrets: cmd.Secret}
	if table.Command, err = absoluteCommand(cmd.Command); err != nil || !cmd.Pin {
		return table, err
	}
	h, err := home.Locate()
	if err != nil {
		return table, err
	}
	if _, table.SHA256, err = supervisor.Pin(table.Command, filepath.Join(h.PluginData(), cmd.Name)); err != nil {
		err = fmt.Errorf("cannot pin the plugin: %w", err)
	}
	return table, err
}

// absoluteCommand makes a command mean the same in every folder and under every PATH.
func absoluteCommand(words []string) ([]string, error) {
	if words = slices.Clone(words); words[0] == "--" {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, errors.New("the plugin's command is missing")
	}
	program, err := exec.LookPath(words[0])
	if err != nil && filepath.Base(words[0]) == words[0] {
		if here, missing := exec.LookPath("." + string(filepath.Separator) + words[0]); missing == nil {
			program, err = here, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give the path of a program, or an interpreter and its script", err)
	}
	words[0] = program
	for i, word := range words {
		if _, missing := os.Stat(word); i == 0 || missing == nil && strings.ContainsAny(word, `./\`) {
			if words[i], err = filepath.Abs(word); err != nil {
				return nil, err
			}
		}
	}
	return words, nil
}

// tryPlugin launches a plugin in this process, and shows what it prints if that fails.
func tryPlugin(h home.Home, spec supervisor.Spec) (tried wire.Plugin, err error) {
	env, err := config.LoadEnv(h.EnvFile())
	if err != nil {
		return tried, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var said strings.Builder
	secrets := &secret.Set{}
	tried = supervisor.Try(ctx, supervisor.Options{
		Specs: []supervisor.Spec{spec}, Getenv: env.Get, Secrets: secrets, DataDir: h.PluginData(), SocketDir: shortTempDir(), JobEnded: func(*pluginpb.Job) {},
		Log: hclog.New(&hclog.LoggerOptions{Output: secrets.Writer(&said), DisableTime: true}),
	})
	switch {
	case ctx.Err() != nil:
		return tried, exitError{exitInterrupted, errors.New("interrupted")}
	case tried.State != wire.PluginFailed:
		return tried, nil
	}
	fmt.Fprint(os.Stderr, console.Escape(said.String()))
	problem := tried.Problems[0]
	if strings.Contains(problem.Mend, "sidecar plugin logs") { // it has no log yet
		return tried, errors.New(problem.Text)
	}
	return tried, fmt.Errorf("%s; %s", problem.Text, strings.Replace(problem.Mend, "run `sidecar plugin reload`", "add it again", 1))
}

// shortTempDir has room for a socket's path.
func shortTempDir() string {
	if dir := os.TempDir(); len(dir) <= 60 || os.PathSeparator != '/' {
		return dir
	}
	return "/tmp"
}

func savePlugin(h home.Home, name string, table config.Plugin) error {
	lines := []config.Setting{{Key: "command", Value: table.Command}}
	add := func(key string, value any, given bool) {
		if given {
			lines = append(lines, config.Setting{Key: key, Value: value})
		}
	}
	add("trusted", true, table.Trusted)
	add("guard", true, table.Guard)
	add("env", table.Env, len(table.Env) > 0)
	add("secrets", table.Secrets, len(table.Secrets) > 0)
	add("sha256", table.SHA256, table.SHA256 != "")
	edit, err := config.NewEdit(h.Settings())
	if err != nil {
		return err
	}
	if err := edit.AddTable("plugins", name, lines); err != nil {
		return err
	}
	return edit.Save()
}
