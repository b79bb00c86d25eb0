package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model/api"
)

// ErrNoModel means that neither the settings nor the environment name a server or a key.
var ErrNoModel = errors.New("no model is connected: run `sidecar setup` to choose one,\n" +
	"or set ANTHROPIC_API_KEY or OPENAI_API_KEY (and OPENAI_BASE_URL for another server, such as Ollama)")

// Choice is a session's overrides. Every field is optional. A Name among Names
// selects that entry whole, and then only Reasoning counts beside it.
type Choice struct{ Name, Provider, BaseURL, APIKey, Reasoning string }

// Names lists the entries of [models], sorted.
func Names(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Models)) }

// Resolve works out the server, the key and the model. It contacts nothing.
func Resolve(cfg *config.Config, env *config.Env, choice Choice) (*Client, error) {
	settings, table := cfg.Model, "[model]"
	entry, named := cfg.Models[choice.Name]
	if named {
		settings, table = entry, "[models."+choice.Name+"]"
		settings.Name = cmp.Or(entry.Name, choice.Name)
		settings.StallTimeout = cmp.Or(entry.StallTimeout, cfg.Model.StallTimeout)
		choice = Choice{Reasoning: choice.Reasoning}
	} else if choice.Provider == "" && choice.BaseURL == "" && choice.APIKey == "" && OnlyAnthropic(settings, env) {
		settings.Provider = Anthropic
	}
	settings.Provider = cmp.Or(settings.Provider, OpenAI)
	provider := cmp.Or(choice.Provider, settings.Provider)
	if !slices.Contains(Providers, provider) {
		return nil, fmt.Errorf(`unknown provider %q; use one of %s; a compatible server is "openai" with a base_url`, provider, strings.Join(Providers, ", "))
	}
	vendor := VendorOf(provider)
	if vendor != VendorOf(settings.Provider) {
		settings = config.Model{StallTimeout: settings.StallTimeout}
	}
	server, err := configuredServer(settings, table, vendor, env)
	if err != nil {
		return nil, err
	}
	settings.Name = cmp.Or(settings.Name, env.Get(vendor.ModelVariable))
	if choice.BaseURL != "" {
		chosen, ok := vendor.CleanURL(choice.BaseURL)
		if !ok {
			return nil, errors.New("the session's base_url must be " + config.WantURL)
		}
		if chosen != server.BaseURL {
			// The configured key, headers and name belong to the configured server.
			server = api.Endpoint{BaseURL: chosen, KeyMend: "give the session an api_key for this server"}
			settings = config.Model{StallTimeout: settings.StallTimeout}
		}
	}
	if choice.APIKey != "" {
		server.Key, server.KeyMend = choice.APIKey, "check the key that was given"
	}
	if server.Key = strings.TrimSpace(server.Key); !isOneLine(server.Key) {
		return nil, errors.New("the key holds a line break or another character that no key has; " + server.KeyMend)
	}
	if err := addHeaders(&server, settings, env); err != nil {
		return nil, err
	}
	if choice.Name != "" && settings.Name != "" && choice.Name != settings.Name {
		settings.ContextWindow, settings.MaxOutput, settings.Vision = 0, 0, nil // they describe the other model
	}
	if server.BaseURL == vendor.URL {
		if keyless := server.Key == "" && len(server.Secrets) == 0; keyless && named {
			return nil, fmt.Errorf("%s: %s", table, server.KeyMend)
		} else if keyless {
			return nil, ErrNoModel
		}
		settings.Name = cmp.Or(settings.Name, vendor.Model)
	}
	if settings.StallTimeout != nil {
		server.Stall = time.Duration(*settings.StallTimeout * float64(time.Second))
	}
	settings.Provider = provider
	return &Client{server: server, name: cmp.Or(choice.Name, settings.Name), effort: choice.Reasoning, settings: settings}, nil
}

// OnlyAnthropic reports whether Anthropic's key is all that the user has given.
func OnlyAnthropic(settings config.Model, env *config.Env) bool {
	return cmp.Or(settings.Provider, OpenAI) == OpenAI && settings.BaseURL == "" && settings.APIKeyEnv == "" && len(settings.HeaderEnv) == 0 &&
		env.Get(openAI.KeyVariable) == "" && env.Get(openAI.URLVariable) == "" && env.Get(claude.KeyVariable) != ""
}

func configuredServer(settings config.Model, table string, vendor Vendor, env *config.Env) (api.Endpoint, error) {
	usual, ok := vendor.Usual(env)
	if !ok && settings.BaseURL == "" {
		return api.Endpoint{}, errors.New(vendor.URLVariable + " must be " + config.WantURL)
	}
	var server api.Endpoint
	server.BaseURL, _ = vendor.CleanURL(cmp.Or(settings.BaseURL, usual))
	variable, orSetup := settings.APIKeyEnv, ""
	if variable == "" && server.BaseURL == usual {
		variable = vendor.KeyVariable
	}
	if table == "[model]" {
		orSetup = api.OrSetup
	}
	if variable == "" {
		server.KeyMend = "no key was sent: name its variable in api_key_env under " + table + orSetup
		return server, nil
	}
	server.Key = env.Get(variable)
	server.KeyMend = "check the key in " + variable + orSetup
	if server.Key == "" {
		server.KeyMend = "no key was sent: set " + variable + " in the environment or in the home's .env" + orSetup
	}
	return server, nil
}

func addHeaders(server *api.Endpoint, settings config.Model, env *config.Env) error {
	server.Header = http.Header{}
	for name, value := range settings.Headers {
		server.Header.Set(name, value)
	}
	for name, variable := range settings.HeaderEnv {
		value := strings.TrimSpace(env.Get(variable))
		if value == "" || !isOneLine(value) {
			return fmt.Errorf("the header %s needs %s: set it to one line, in the environment or in the home's .env", name, variable)
		}
		server.Header.Set(name, value)
		// A server may echo a credential without its scheme.
		server.Secrets = append(server.Secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
		if server.Key == "" {
			server.KeyMend = "check the variables that header_env names"
		}
	}
	return nil
}

func isOneLine(secret string) bool {
	return !strings.ContainsFunc(secret, func(r rune) bool { return r < ' ' || r > '~' })
}

// KeyNames lists every variable that may hold a provider's key or a secret header.
func KeyNames(cfg *config.Config) []string {
	names := []string{openAI.KeyVariable, claude.KeyVariable, "OPENROUTER_API_KEY", "SIDECAR_API_KEY", cfg.Relay.APIKeyEnv}
	for _, settings := range append(slices.Collect(maps.Values(cfg.Models)), cfg.Model) {
		names = slices.AppendSeq(append(names, settings.APIKeyEnv), maps.Values(settings.HeaderEnv))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
