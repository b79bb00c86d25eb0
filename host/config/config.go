// Package config reads the host's settings and keys.
package config

import "github.com/sidecar/sidecar/host/policy"

// Config is sidecar.toml laid over the embedded defaults. That file explains each setting.
//
// A new setting needs a field here and a line there. Tags narrow what it takes:
// enum:"a,b", min:"1", max:"9", and format:"url", "variable", "path" or "address". On a list or
// a map they apply to each element.
type Config struct {
	Server      Server               `toml:"server"`
	Log         Log                  `toml:"log"`
	Model       Model                `toml:"model"`
	Models      map[string]Model     `toml:"models"`
	Agent       Agent                `toml:"agent"`
	Delegation  Delegation           `toml:"delegation"`
	Checkpoints Checkpoints          `toml:"checkpoints"`
	Approvals   Approvals            `toml:"approvals"`
	Sandbox     Sandbox              `toml:"sandbox"`
	Voice       Voice                `toml:"voice"`
	Relay       Relay                `toml:"relay"`
	Plugins     map[string]Plugin    `toml:"plugins"`
	Remotes     map[string]Remote    `toml:"remotes"`
	MCP         map[string]MCPServer `toml:"mcp"`
}

type Server struct {
	Listen         string   `toml:"listen" format:"address"`
	AllowedOrigins []string `toml:"allowed_origins"`
	AllowedHosts   []string `toml:"allowed_hosts"`
	TLSCert        string   `toml:"tls_cert"`
	TLSKey         string   `toml:"tls_key"`
	BehindProxy    bool     `toml:"behind_proxy"`
	RunsDir        string   `toml:"runs_dir"`
}

type Relay struct {
	URL       string `toml:"url" format:"url"`
	APIKeyEnv string `toml:"api_key_env" format:"variable"`
}

type Log struct {
	Level string `toml:"level" enum:"trace,debug,info,warn,error"`
}

type Checkpoints struct {
	Enabled    bool `toml:"enabled"`
	Keep       int  `toml:"keep" min:"2"`
	MaxAgeDays int  `toml:"max_age_days" min:"1"`
	MaxFileMB  int  `toml:"max_file_mb" min:"1"`
	MaxFiles   int  `toml:"max_files" min:"1"`
	MaxStoreMB int  `toml:"max_store_mb" min:"1"`
}

type Delegation struct {
	MaxChildren int `toml:"max_children" min:"1"`
	MaxDepth    int `toml:"max_depth" min:"1"`
	MaxSteps    int `toml:"max_steps" min:"1"`
}

type Agent struct {
	MaxSteps int `toml:"max_steps" min:"1"`
}

type Approvals struct {
	Mode    string        `toml:"mode" enum:"ask,risk,yolo,read-only"`
	Timeout float64       `toml:"timeout" min:"0"`
	Allow   []policy.Rule `toml:"allow"`
	Ask     []policy.Rule `toml:"ask"`
	Deny    []policy.Rule `toml:"deny"`
}

// Rules are the user's rules, under a mode.
func (a Approvals) Rules(mode string, grants []policy.Grant) policy.Rules {
	return policy.Rules{Mode: policy.Mode(mode), Allow: a.Allow, Ask: a.Ask, Deny: a.Deny, Grants: grants}
}

type Sandbox struct {
	Enabled  bool     `toml:"enabled"`
	Writable []string `toml:"writable" format:"path"`
	Network  bool     `toml:"network"`
}

// Plugin is a third party's plugin or, without a command, the settings of a built-in one.
type Plugin struct {
	Command  []string       `toml:"command"`
	Enabled  *bool          `toml:"enabled"`
	Trusted  bool           `toml:"trusted"`
	Guard    bool           `toml:"guard"`
	Timeout  *float64       `toml:"timeout" min:"0"`
	Env      []string       `toml:"env" format:"variable"`
	Secrets  []string       `toml:"secrets" format:"variable"`
	SHA256   string         `toml:"sha256"`
	Settings map[string]any `toml:"settings"`
}
