package supervisor

import (
	"maps"
	"slices"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/internal/voiceop"
)

// defaultTimeout bounds a call of an external plugin.
const defaultTimeout = 5 * time.Minute

// Spec describes a plugin, whichever table of the settings it came from.
type Spec struct {
	Name string
	// Command runs under a keeper. It is empty for a built-in plugin.
	Command []string
	// ExtraEnv is NAME=value. With Command and its files, it keys the cached manifest.
	ExtraEnv []string
	// Env and Secrets name variables of the host or its .env that the plugin gets.
	Env, Secrets []string

	Disabled, Trusted, Guard bool
	// Timeout is 0 for no limit.
	Timeout time.Duration
	SHA256  string
	// Settings reach the plugin as JSON.
	Settings any
}

// Specs is the one place where settings become plugins.
func Specs(cfg *config.Config) (specs []Spec) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Plugins)) {
		specs = append(specs, NewSpec(name, cfg.Plugins[name]))
	}
	return append(withVoice(specs, cfg.Voice), mcpSpecs(cfg.MCP)...)
}

// NewSpec fills in the defaults of a [plugins.NAME] table.
func NewSpec(name string, table config.Plugin) Spec {
	spec := Spec{
		Name: name, Command: table.Command, Env: table.Env, Secrets: table.Secrets, SHA256: table.SHA256,
		Disabled: table.Enabled != nil && !*table.Enabled, Trusted: table.Trusted, Guard: table.Guard,
	}
	if table.Settings != nil {
		spec.Settings = table.Settings
	}
	if table.Timeout != nil {
		spec.Timeout = time.Duration(*table.Timeout * float64(time.Second))
	} else if len(table.Command) > 0 {
		spec.Timeout = defaultTimeout
	}
	return spec
}

// withVoice hands [voice] and its keys to the built-in plugin, on top of any [plugins.voice].
func withVoice(specs []Spec, voice config.Voice) []Spec {
	i := slices.IndexFunc(specs, func(spec Spec) bool { return spec.Name == voiceop.Plugin && len(spec.Command) == 0 })
	if i < 0 {
		i, specs = len(specs), append(specs, Spec{Name: voiceop.Plugin})
	}
	specs[i].Settings = voice
	specs[i].Secrets = slices.Concat(specs[i].Secrets, voiceop.Settings(voice).Keys())
	return specs
}
