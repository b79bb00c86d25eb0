package config

// MCPServer is a second source of tools. It has a command or a URL.
type MCPServer struct {
	Command []string          `toml:"command"`
	URL     string            `toml:"url"` // no format, which would drop a trailing slash
	Headers map[string]string `toml:"headers"`
	Enabled *bool             `toml:"enabled"`
	Trusted bool              `toml:"trusted"`
	Timeout *float64          `toml:"timeout" min:"0"`
	Env     []string          `toml:"env" format:"variable"`
	Secrets []string          `toml:"secrets" format:"variable"`
}
