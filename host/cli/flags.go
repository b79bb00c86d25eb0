package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/sidecar/sidecar/host/cli/chat"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/environ"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// sessionFlags are shared by the chat and run.
type sessionFlags struct {
	Continue bool    `short:"c" xor:"model" help:"Go on with this folder's latest session."`
	Resume   string  `short:"r" xor:"model" placeholder:"SESSION" help:"Go on with this session: an id, its start, or a title."`
	Model    string  `short:"m" xor:"model" placeholder:"NAME" help:"The model of a new session."`
	Mode     *string `xor:"mode" enum:"read-only,ask,risk,yolo" placeholder:"MODE" help:"What asks first: ask (everything), risk or yolo (nothing). read-only refuses every change."`
	Yolo     bool    `xor:"mode" help:"The same as --mode yolo."`
	Remote   string  `placeholder:"NAME" help:"Work on a machine from [remotes] in sidecar.toml."`
	Local    bool    `help:"Run a new session's turns on this machine, although [relay] is set."`
}

func (f sessionFlags) options(p *Program, h home.Home, c *client.Client) (chat.Options, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return chat.Options{}, fmt.Errorf("cannot use the current folder: %w; cd to one that exists", err)
	}
	create := p.newSession(h, "cli")
	create.Cwd, create.Local = cwd, f.Local
	if f.Remote != "" {
		create.Remote, create.Cwd = f.Remote, ""
	}
	if f.Mode != nil {
		create.ApprovalMode = *f.Mode
	} else if f.Yolo {
		create.ApprovalMode = "yolo"
	}
	create.Model = cmp.Or(f.Model, create.Model)
	options := chat.Options{Create: create, Continue: f.Continue}
	if f.Resume != "" {
		options.SessionID, err = findSession(c, f.Resume)
	}
	return options, err
}

// newSession describes a session with this process's environment and model.
func (p *Program) newSession(h home.Home, source string) wire.CreateParams {
	shell := shellEndpoint(p, h)
	return wire.CreateParams{
		Source: source, BatchApprovals: true, Checkpoints: true, ClientEnv: environ.Own(),
		Provider: shell.Provider, BaseURL: shell.BaseURL, APIKey: shell.APIKey, Model: shell.Name,
	}
}

// shellEndpoint is the model that this shell's variables name, since the running
// host may have been started from another. Settings that name a server win, and
// so do settings that cannot be read.
func shellEndpoint(p *Program, h home.Home) (choice model.Choice) {
	settings, err := config.Load(p.Defaults, h.Settings(), false)
	if err != nil || settings.Model.BaseURL != "" || settings.Model.APIKeyEnv != "" || len(settings.Model.HeaderEnv) > 0 {
		return choice
	}
	env, err := config.LoadEnv(h.EnvFile())
	if err != nil {
		return choice
	}
	provider := settings.Model.Provider
	if model.OnlyAnthropic(settings.Model, env) {
		provider, choice.Provider = model.Anthropic, model.Anthropic
	}
	vendor := model.VendorOf(provider)
	if os.Getenv(vendor.URLVariable) == "" && os.Getenv(vendor.KeyVariable) == "" {
		return model.Choice{Name: cmp.Or(settings.Model.Name, os.Getenv(vendor.ModelVariable))}
	}
	// The key always travels with its own server, and never goes to the host's.
	choice.BaseURL, choice.APIKey = cmp.Or(env.Get(vendor.URLVariable), vendor.URL), env.Get(vendor.KeyVariable)
	choice.Name = cmp.Or(settings.Model.Name, env.Get(vendor.ModelVariable))
	return choice
}
