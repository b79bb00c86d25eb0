package wire

import "encoding/json"

var (
	PluginList   = method[PluginListParams, Plugins]("plugin.list", "Lists the plugins with their state, their tools and what is wrong with them.")
	PluginReload = method[PluginReloadParams, Plugins]("plugin.reload",
		"Reads the plugins' settings and the home's .env again, restarts the plugins that changed or failed, and waits for their tools.")
)

type PluginListParams struct {
	Start bool   `json:"start,omitempty" doc:"First start every enabled plugin, to see that it works."`
	Cwd   string `json:"cwd,omitempty" doc:"With path: the project for which to check that built-in plugins have the programs they need."`
	Path  string `json:"path,omitempty" doc:"The PATH for that check, which is skipped without it."`
}

type PluginReloadParams struct {
	Name string `json:"name,omitempty" doc:"Restart this plugin even if it has not changed. Its running calls and jobs end."`
}

type Plugins struct {
	Plugins []Plugin `json:"plugins"`
}

// The states of a plugin.
const (
	PluginIdle     = "idle"
	PluginStarting = "starting"
	PluginRunning  = "running"
	PluginFailed   = "failed"
	PluginDisabled = "disabled"
)

type Plugin struct {
	Name     string       `json:"name" doc:"Also the name of its toolset."`
	State    string       `json:"state" enum:"idle,starting,running,failed,disabled" doc:"An idle plugin starts when it is needed, and a failed one too, after its backoff."`
	Builtin  bool         `json:"builtin"`
	Trusted  bool         `json:"trusted"`
	Guard    bool         `json:"guard" doc:"It has, or may have, a hook or middleware, so every call depends on it."`
	PID      int          `json:"pid,omitempty" doc:"Of the process, or of the keeper around an external one."`
	Tools    []PluginTool `json:"tools"`
	Problems []Problem    `json:"problems"`
}

type PluginTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

type Problem struct {
	Text string `json:"text"`
	Mend string `json:"mend" doc:"What the user can do about it."`
}
