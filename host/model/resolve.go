package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model/api"
)

// OpenAI's own server, and the model used there when the user names none.
const (
	OpenAIURL   = "https://api.openai.com/v1"
	OpenAIModel = "gpt-4.1"
)

// ErrNoModel means that neither the settings nor the environment name a server or a key.
var ErrNoModel = errors.New("no model is connected: run `sidecar setup` to choose one,\n" +
	"or set OPENAI_API_KEY (and OPENAI_BASE_URL for another server, such as Ollama)")

// Providers are the APIs that sidecar speaks.
var Providers = []string{"openai"}

// Choice is a session's overrides. Every field is optional.
type Choice struct{ Name, Provider, BaseURL, APIKey, Reasoning string }

// Resolve works out the server, the key and the model. It contacts nothing.
func Resolve(cfg *config.Config, env *config.Env, choice Choice) (*Client, error) {
	if provider := cmp.Or(choice.Provider, cfg.Model.Provider, "openai"); !slices.Contains(Providers, provider) {
		return nil, fmt.Errorf(`unknown provider %q; use "openai", with a base_url for any compatible server`, provider)
	}
	server, err := configuredServer(cfg.Model, env)
	if err != nil {
		return nil, err
	}
	name := cfg.Model.Name
	if name == "" {
		name = env.Get("OPENAI_MODEL")
	}
	if choice.BaseURL != "" {
		chosen, ok := config.CleanURL(choice.BaseURL)
		if !ok {
			return nil, errors.New("the session's base_url must be " + config.WantURL)
		}
		if chosen != server.BaseURL {
			// The configured key and name belong to the configured server.
			server, name = api.Endpoint{BaseURL: chosen, KeyMend: "give the session an api_key for this server"}, ""
		}
	}
	if choice.APIKey != "" {
		server.Key, server.KeyMend = choice.APIKey, "check the key that was given"
	}
	server.Key = strings.TrimSpace(server.Key)
	if strings.ContainsFunc(server.Key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the key holds a line break or another character that no key has; " + server.KeyMend)
	}
	if server.BaseURL == OpenAIURL {
		if server.Key == "" {
			return nil, ErrNoModel
		}
		name = cmp.Or(name, OpenAIModel)
	}
	server.Stall = time.Duration(cfg.Model.StallTimeout * float64(time.Second))
	return &Client{server: server, name: cmp.Or(choice.Name, name), effort: choice.Reasoning}, nil
}

func configuredServer(settings config.Model, env *config.Env) (api.Endpoint, error) {
	// usual is the server that OPENAI_API_KEY is meant for.
	usual, ok := config.CleanURL(cmp.Or(env.Get("OPENAI_BASE_URL"), OpenAIURL))
	if !ok && settings.BaseURL == "" {
		return api.Endpoint{}, errors.New("OPENAI_BASE_URL must be " + config.WantURL)
	}
	server := api.Endpoint{BaseURL: cmp.Or(settings.BaseURL, usual)}
	variable := settings.APIKeyEnv
	if variable == "" && server.BaseURL == usual {
		variable = "OPENAI_API_KEY"
	}
	if variable == "" {
		server.KeyMend = "no key was sent: name its variable in api_key_env under [model]" + api.OrSetup
		return server, nil
	}
	server.Key = env.Get(variable)
	server.KeyMend = "check the key in " + variable + "" + api.OrSetup
	if server.Key == "" {
		server.KeyMend = "no key was sent: set " + variable + " in the environment or in the home's .env" + api.OrSetup
	}
	return server, nil
}

// KeyNames lists every variable that may hold a provider's key.
func KeyNames(cfg *config.Config) []string {
	names := []string{"OPENAI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY", "SIDECAR_API_KEY"}
	if name := cfg.Model.APIKeyEnv; name != "" && !slices.Contains(names, name) {
		names = append(names, name)
	}
	return names
}
