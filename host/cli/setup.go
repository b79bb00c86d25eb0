package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

const (
	openRouterURL = "https://openrouter.ai/api/v1"
	// setupTimeout leaves a local server time to load its model.
	setupTimeout = 3 * time.Minute
	maxKeySize   = 16 << 10
)

type setupCommand struct {
	BaseURL   string `name:"base-url" placeholder:"URL" help:"The server, such as http://localhost:11434/v1."`
	Model     string `placeholder:"NAME" help:"The model. By default, the first that the server lists."`
	Provider  string `placeholder:"API" help:"The API that the server speaks: openai, openai-responses or anthropic."`
	APIKeyEnv string `name:"api-key-env" placeholder:"VARIABLE" help:"The variable to read the key from and store it under."`
	KeyStdin  bool   `help:"Read the key from standard input."`
}

// connection is a model on its way into the settings.
type connection struct {
	provider, baseURL, name string
	variable, key           string

	current config.Model
	env     *config.Env
}

func (s setupCommand) Run(p *Program) error {
	dir, err := home.Open()
	if err != nil {
		return err
	}
	cfg, err := config.Load(p.Defaults, dir.Settings(), false)
	if err != nil {
		return err
	}
	env, err := config.LoadEnv(dir.EnvFile())
	if err != nil {
		return err
	}
	c := &connection{name: s.Model, current: cfg.Model, env: env}
	if c.current.Provider = cmp.Or(c.current.Provider, model.OpenAI); model.OnlyAnthropic(c.current, env) {
		c.current.Provider = model.Anthropic
	}
	switch {
	case s != setupCommand{}:
		err = c.fromFlags(s)
	case term.IsTerminal(int(os.Stdin.Fd())):
		err = c.fromDialog()
	default:
		err = exitError{exitUsage, errors.New("there is no terminal to ask on; pass --base-url and --model, and the key with --key-stdin or --api-key-env")}
	}
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return fmt.Errorf("%w (nothing was written)", err)
	}
	return c.save(dir)
}

func (c *connection) fromFlags(s setupCommand) error {
	if s.APIKeyEnv != "" && !config.IsVariable(s.APIKeyEnv) {
		return exitError{exitUsage, errors.New("--api-key-env takes the name of a variable; pass the key itself with --key-stdin")}
	}
	c.provider = cmp.Or(s.Provider, c.current.Provider)
	if s.Provider == "" && s.BaseURL != "" && !c.isCurrent(s.BaseURL) {
		c.provider = model.OpenAI
		if address, _ := model.VendorOf(model.Anthropic).CleanURL(s.BaseURL); address == model.AnthropicURL {
			c.provider = model.Anthropic
		}
	}
	vendor := model.VendorOf(c.provider)
	address := cmp.Or(c.env.Get(vendor.URLVariable), vendor.URL)
	if vendor == model.VendorOf(c.current.Provider) {
		address = cmp.Or(c.current.BaseURL, address)
	}
	if !c.setServer(cmp.Or(s.BaseURL, address)) {
		return exitError{exitUsage, errors.New("--base-url must be " + config.WantURL)}
	}
	if s.APIKeyEnv != "" {
		c.variable, c.key = s.APIKeyEnv, c.env.Get(s.APIKeyEnv)
	}
	if c.name == "" && c.isCurrent(c.baseURL) {
		c.name = c.current.Name
	}
	if s.KeyStdin {
		key, err := io.ReadAll(io.LimitReader(os.Stdin, maxKeySize+1))
		if err != nil {
			return err
		}
		c.key = strings.TrimSpace(strings.TrimPrefix(string(key), "\uFEFF"))
		if c.key == "" || len(key) > maxKeySize {
			return errors.New("standard input must hold the key alone, of at most 16 KiB")
		}
	}
	if c.key == "" && (s.APIKeyEnv != "" || c.baseURL == vendor.URL) {
		return fmt.Errorf("there is no key: set %s, or pass it with --key-stdin", c.variable)
	}
	return nil
}

// setServer also finds the key that the user already has for this server, never another's.
func (c *connection) setServer(address string) (ok bool) {
	vendor := model.VendorOf(c.provider)
	if c.baseURL, ok = vendor.CleanURL(address); !ok {
		return false
	}
	usual, _ := vendor.Usual(c.env)
	switch {
	case c.isCurrent(c.baseURL) && c.current.APIKeyEnv != "":
		c.variable = c.current.APIKeyEnv
	case c.baseURL == usual:
		c.variable = vendor.KeyVariable
	case c.baseURL == openRouterURL:
		c.variable = "OPENROUTER_API_KEY"
	default:
		c.variable = "SIDECAR_API_KEY"
		return true
	}
	c.key = c.env.Get(c.variable)
	return true
}

// isCurrent reports whether the settings already lead to this server.
func (c *connection) isCurrent(address string) bool {
	vendor := model.VendorOf(c.current.Provider)
	usual, _ := vendor.Usual(c.env)
	current, _ := vendor.CleanURL(cmp.Or(c.current.BaseURL, usual))
	address, ok := vendor.CleanURL(address)
	return ok && address == current
}

// client has the settings as they will be once saved.
func (c *connection) client() (*model.Client, error) {
	settings := c.current
	if len(settings.Headers)+len(settings.HeaderEnv) > 0 && !c.isCurrent(c.baseURL) {
		return nil, errors.New("the headers under [model] are meant for another server; remove them from sidecar.toml, or move that table to [models.NAME]")
	}
	settings.Provider, settings.BaseURL, settings.Name, settings.APIKeyEnv = c.provider, c.baseURL, c.name, ""
	return model.Resolve(&config.Config{Model: settings}, c.env, model.Choice{Provider: c.provider, APIKey: c.key})
}

// check makes a real request. It offers a tool, because some models refuse any request that does.
func (c *connection) check() error {
	client, err := c.client()
	if err != nil {
		return err
	}
	fmt.Println("Checking the model with a small request...")
	ctx, stop := context.WithTimeout(context.Background(), setupTimeout)
	defer stop()
	answered := false
	enough := func(string) { answered = true; stop() }
	_, err = client.Complete(ctx, model.Request{
		Messages: []transcript.Message{{Role: transcript.User, Content: "Reply with the word OK."}},
		Tools:    []model.Tool{{Name: "wait", Description: "Does nothing."}},
	}, model.Sink{
		Text: enough, Reasoning: enough, CallStarted: enough,
		Retrying: func(notice string) { fmt.Fprintln(os.Stderr, notice) },
	})
	switch {
	case answered:
		c.name = client.Name()
		return nil
	case err == nil:
		return errors.New("the model's reply was empty; choose another with --model")
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the model did not answer within %s; check the server, or choose a smaller model", setupTimeout)
	}
	return c.explain(err)
}

// explain replaces the usual advice, which is to run this very command.
func (c *connection) explain(err error) error {
	failure, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok:
		return err
	case !refusesKey(err):
		return errors.New(strings.Replace(err.Error(), api.OrSetup, "", 1))
	case c.key == "":
		return fmt.Errorf("%s; it needs a key: pass one with --key-stdin or --api-key-env", failure.Cause())
	}
	return fmt.Errorf("%s; check the key", failure.Cause())
}

func refusesKey(err error) bool {
	failure, ok := errors.AsType[*api.Error](err)
	return ok && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden)
}

func (c *connection) save(dir home.Home) error {
	if c.key == "" {
		c.variable = ""
	}
	settings, err := config.NewEdit(dir.Settings())
	if err != nil {
		return err
	}
	for _, setting := range [][2]string{{"provider", c.provider}, {"base_url", c.baseURL}, {"name", c.name}, {"api_key_env", c.variable}} {
		if err := settings.SetSetting("model", setting[0], setting[1]); err != nil {
			return err
		}
	}
	// The key goes first, so that the settings never name one that is missing.
	if c.key != "" {
		if err := c.saveKey(dir.EnvFile()); err != nil {
			return err
		}
	}
	if err := settings.Save(); err != nil {
		return err
	}
	fmt.Printf("The model %q works and is saved in %s.\nRun `sidecar` to chat. A host that is already running needs a restart.\n", c.name, dir.Settings())
	if c.name != c.current.Name && c.current.ContextWindow+c.current.MaxOutput > 0 {
		fmt.Println("Check that context_window and max_output under [model] suit this model.")
	}
	return nil
}

func (c *connection) saveKey(path string) error {
	keys, err := config.NewEdit(path)
	if err != nil {
		return err
	}
	if err := keys.SetVariable(c.variable, c.key); err != nil {
		return err
	}
	if err := keys.Save(); err != nil {
		return err
	}
	fmt.Printf("The key is saved as %s in %s.\n", c.variable, path)
	if inherited := os.Getenv(c.variable); inherited != "" && inherited != c.key {
		fmt.Fprintf(os.Stderr, "Your environment has another %s, which wins over the file; unset it.\n", c.variable)
	}
	return nil
}
