package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/net/http/httpguts"
)

// Model is [model] or an entry of [models]. A pointer is nil where an entry does not set it.
type Model struct {
	Provider      string            `toml:"provider" enum:"openai,openai-responses,anthropic"`
	BaseURL       string            `toml:"base_url" format:"url"`
	Name          string            `toml:"name"`
	APIKeyEnv     string            `toml:"api_key_env" format:"variable"`
	ContextWindow int               `toml:"context_window" min:"0"`
	MaxOutput     int               `toml:"max_output" min:"0"`
	Vision        *bool             `toml:"vision"`
	StallTimeout  *float64          `toml:"stall_timeout" min:"0"`
	Headers       map[string]string `toml:"headers"`
	HeaderEnv     map[string]string `toml:"header_env" format:"variable"`
	ExtraBody     map[string]any    `toml:"extra_body"`
}

// Validate refuses what no request could carry.
func (m Model) Validate() error {
	if m.ContextWindow > 0 && m.MaxOutput >= m.ContextWindow {
		return errors.New("max_output must be less than context_window, which also holds the prompt")
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.Headers)), slices.Sorted(maps.Keys(m.HeaderEnv))) {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is not a header's name; use letters, digits and hyphens", name)
		}
		if !httpguts.ValidHeaderFieldValue(m.Headers[name]) {
			return fmt.Errorf("the header %s must be one line of text", name)
		}
	}
	for _, name := range []string{"model", "messages", "input", "system", "instructions", "tools"} {
		if _, set := m.ExtraBody[name]; set {
			return fmt.Errorf("extra_body cannot set %s, which comes from the session; remove it", name)
		}
	}
	if _, err := json.Marshal(m.ExtraBody); err != nil {
		return errors.New("extra_body cannot hold nan or inf, which JSON lacks")
	}
	return nil
}
