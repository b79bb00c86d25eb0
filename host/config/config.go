// Package config reads the host's settings and keys.
package config

// Config is sidecar.toml laid over the embedded defaults. That file explains each setting.
type Config struct {
	Server    Server            `toml:"server"`
	Log       Log               `toml:"log"`
	Model     Model             `toml:"model"`
	Agent     Agent             `toml:"agent"`
	Approvals Approvals         `toml:"approvals"`
	Plugins   map[string]Plugin `toml:"plugins"`
}

type Server struct {
	Listen         string   `toml:"listen"`
	AllowedOrigins []string `toml:"allowed_origins"`
}

type Log struct {
	Level string `toml:"level"`
}

type Model struct {
	Provider  string `toml:"provider"`
	BaseURL   string `toml:"base_url"`
	Name      string `toml:"name"`
	APIKeyEnv string `toml:"api_key_env"`
}

type Agent struct {
	MaxSteps int `toml:"max_steps"`
}

type Approvals struct {
	Mode    string  `toml:"mode"`
	Timeout float64 `toml:"timeout"`
}

// Plugin is a third party's plugin.
type Plugin struct {
	Command  []string       `toml:"command"`
	Trusted  bool           `toml:"trusted"`
	Settings map[string]any `toml:"settings"`
}
