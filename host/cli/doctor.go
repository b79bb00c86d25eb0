package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/relay"
	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/internal/voiceop"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// doctorModelTimeout leaves a local server time to load a small model.
const doctorModelTimeout = time.Minute

type doctorCommand struct{}

// checkup prints findings as they are made, and counts what is broken.
type checkup struct {
	secrets secret.Set
	broken  int
}

const (
	healthy = "ok"
	warning = "warn"
	broken  = "FAIL"
)

func (c *checkup) say(level, subject, text string) {
	if level == broken {
		c.broken++
	}
	fmt.Printf("%-4s  %s\n", level, console.Escape(c.secrets.Mask(subject+": "+strings.ReplaceAll(text, "\n", " "))))
}

func (doctorCommand) Run(p *Program) error {
	c := &checkup{}
	h, err := home.Open()
	if err != nil {
		return err
	}
	settings, badSettings := config.Load(p.Defaults, h.Settings(), false)
	env, badEnv := config.LoadEnv(h.EnvFile())
	if err := errors.Join(badSettings, badEnv); err != nil {
		c.say(broken, "settings", err.Error())
		c.say(warning, "model, plugins, sandbox, voice", "not checked until the settings can be read")
	} else {
		c.settings(h)
		for _, name := range model.KeyNames(settings) {
			c.secrets.Add(env.Get(name))
		}
		if settings.Relay.URL != "" {
			c.relay(relay.Gateway{URL: settings.Relay.URL, Key: env.Get(settings.Relay.APIKeyEnv)})
		} else {
			c.model(settings, env)
		}
		if err := p.withHost(func(_ home.Home, host *client.Client) error { return c.plugins(host, settings) }); err != nil {
			c.say(broken, "host", err.Error())
		}
		c.sandbox(h, settings)
		if err := c.voice(p, settings, env); err != nil {
			c.say(broken, "voice", err.Error())
		}
	}
	c.interpreters(p)
	if c.broken > 0 {
		return fmt.Errorf("%d of the checks failed", c.broken)
	}
	return nil
}

func (c *checkup) settings(h home.Home) {
	if _, err := os.Stat(h.Settings()); err != nil {
		c.say(healthy, "settings", "the defaults; there is no "+h.Settings())
	} else {
		c.say(healthy, "settings", h.Settings())
	}
}

func (c *checkup) relay(remote relay.Gateway) {
	if has, err := remote.Capabilities(context.Background()); err != nil {
		c.say(broken, "relay", err.Error())
	} else if !has.Approvals {
		c.say(warning, "relay", remote.Name()+" takes no answers, so a call that asks will wait; update it")
	} else {
		c.say(healthy, "relay", remote.Name()+" answers")
	}
}

// model makes one request, and does not repeat it.
func (c *checkup) model(settings *config.Config, env *config.Env) {
	client, err := model.Resolve(settings, env, model.Choice{})
	if err != nil {
		c.say(broken, "model", err.Error())
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), doctorModelTimeout)
	defer stop()
	answered, setback := false, ""
	enough := func(string) { answered = true; stop() }
	_, err = client.Complete(ctx, model.Request{
		Messages: []transcript.Message{{Role: transcript.User, Content: "Reply with the word OK."}},
		Tools:    []model.Tool{{Name: "wait", Description: "Does nothing."}}, // some models refuse any request with tools
	}, model.Sink{Text: enough, Reasoning: enough, CallStarted: enough, Retrying: func(notice string) { setback = notice; stop() }})
	switch {
	case answered:
		c.say(healthy, "model", client.Name()+" answers")
	case setback != "":
		cause, _, _ := strings.Cut(setback, "; trying again")
		c.say(broken, "model", cause+"; check that the server is up, or run `sidecar setup`")
	case err == nil:
		c.say(broken, "model", "its reply was empty; choose another with `sidecar setup`")
	case errors.Is(err, context.DeadlineExceeded):
		c.say(broken, "model", fmt.Sprintf("no answer within %s; check the server, or choose a smaller model", doctorModelTimeout))
	default:
		c.say(broken, "model", err.Error())
	}
}

func (c *checkup) plugins(host *client.Client, settings *config.Config) error {
	list, err := client.Call(context.Background(), host, wire.PluginList, wire.PluginListParams{Start: true})
	if err != nil {
		return err
	}
	for _, spec := range supervisor.Specs(settings) {
		if _, known := findPlugin(list.Plugins, spec.Name); !known {
			c.say(warning, "plugin "+spec.Name, "it is in the settings, but not in the running host; run `sidecar plugin reload`")
		}
	}
	for _, plugin := range list.Plugins {
		subject, level := "plugin "+plugin.Name, warning
		switch plugin.State {
		case wire.PluginFailed:
			level = broken
		case wire.PluginDisabled:
			c.say(healthy, subject, "disabled")
		default:
			c.say(healthy, subject, toolNames(plugin))
		}
		for _, problem := range plugin.Problems {
			c.say(level, subject, problem.Text+"; "+problem.Mend)
			level = warning
		}
	}
	return nil
}

func (c *checkup) sandbox(h home.Home, settings *config.Config) {
	userHome, _ := os.UserHomeDir() // only the status is used
	box := sandbox.New(settings.Sandbox, string(h), userHome)
	const unconfined = "; commands that need no approval run with all your rights"
	switch {
	case box.On():
		c.say(healthy, "sandbox", box.Status)
	case !settings.Sandbox.Enabled:
		c.say(warning, "sandbox", box.Status+unconfined+"; set enabled = true under [sandbox]")
	default:
		c.say(warning, "sandbox", box.Status+unconfined+`; mode = "ask" under [approvals] makes every call ask`)
	}
}

func (c *checkup) interpreters(p *Program) {
	programs, mend := []string{"bash", "/bin/bash"}, "bash"
	if runtime.GOOS == "windows" {
		programs, mend = []string{"git", `C:\Program Files\Git\bin\bash.exe`}, "Git for Windows"
	}
	level, text := broken, "not found, so no command can run; install "+mend
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil && level == broken {
			level, text = healthy, path
		}
	}
	c.say(level, "shell", text)

	cwd, _ := os.Getwd() // without it, only PATH is searched
	for _, plugin := range p.Plugins {
		if plugin.Unavailable == nil || plugin.Name == voiceop.Plugin {
			continue
		}
		if why := plugin.Unavailable(cwd, os.Getenv("PATH"), ""); why != "" {
			c.say(warning, plugin.Name, "not offered in this folder: "+why)
		} else {
			c.say(healthy, plugin.Name, "has the programs that it needs")
		}
	}
}
