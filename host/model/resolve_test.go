package model

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/host/config"
)

// environment has only the given variables, as far as a model is concerned.
func environment(t testing.TB, dotenv string) *config.Env {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"} {
		t.Setenv(name, "")
	}
	path := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(path, []byte(dotenv), 0o600); err != nil {
		t.Fatal(err)
	}
	env, err := config.LoadEnv(path)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func TestEachKeyGoesOnlyToItsOwnServer(t *testing.T) {
	const keys = "OPENAI_API_KEY=usual\nTEST_KEY=mine\n"
	mine := config.Model{BaseURL: "http://a/v1", Name: "m", APIKeyEnv: "TEST_KEY"}
	for _, c := range []struct {
		dotenv   string
		settings config.Model
		choice   Choice
		want     string
	}{
		{keys, config.Model{}, Choice{}, OpenAIURL + " usual " + OpenAIModel},
		{keys + "OPENAI_BASE_URL=http://a/v1/ # x\nOPENAI_MODEL=n", config.Model{}, Choice{}, "http://a/v1 usual n"},
		{"OPENAI_BASE_URL=http://a/v1", config.Model{}, Choice{}, "http://a/v1  default"},
		{keys, config.Model{BaseURL: "http://a/v1"}, Choice{}, "http://a/v1  default"},
		{keys + "OPENAI_BASE_URL=junk", mine, Choice{}, "http://a/v1 mine m"},
		{keys, mine, Choice{BaseURL: "http://a/v1/", Name: "n"}, "http://a/v1 mine n"},
		{keys, mine, Choice{BaseURL: "http://b/v1"}, "http://b/v1  default"},
		{"", config.Model{}, Choice{BaseURL: "http://b/v1", APIKey: "own\n"}, "http://b/v1 own default"},
	} {
		client, err := Resolve(&config.Config{Model: c.settings}, environment(t, c.dotenv), c.choice)
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		if got := client.server.BaseURL + " " + client.server.Key + " " + client.Name(); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
	if names := KeyNames(&config.Config{Model: mine}); !slices.Contains(names, "TEST_KEY") || !slices.Contains(names, "OPENAI_API_KEY") {
		t.Errorf("key names: %v", names)
	}
}

func TestWhatCannotBeResolvedSaysWhy(t *testing.T) {
	cfg, env := &config.Config{}, environment(t, "")
	if _, err := Resolve(cfg, env, Choice{Name: "m"}); !errors.Is(err, ErrNoModel) {
		t.Errorf("with nothing set: %v", err)
	}
	for want, choice := range map[string]Choice{"unknown provider": {Provider: "x"}, "must be a URL": {BaseURL: "localhost:1"}, "line break": {APIKey: "a\nb"}} {
		if _, err := Resolve(cfg, env, choice); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", choice, err)
		}
	}
}
