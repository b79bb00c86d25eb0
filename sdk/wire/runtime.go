package wire

import "encoding/json"

var (
	RuntimeDescribe = method[None, Runtime]("runtime.describe", "Says what this host is and what session.create accepts.")
	GatewayPing     = method[None, OK]("gateway.ping", "The heartbeat. It is answered outside the request queue.")
	Ping            = method[None, Pong]("ping", "Answers after the requests before it, unless one of them is slow.")
	ConfigGet       = method[ConfigGetParams, ConfigValue]("config.get", "Reads a setting.")
	ConfigSet       = method[ConfigSetParams, ConfigValue]("config.set", "Changes a setting for one session. It never writes sidecar.toml.")

	GatewayReady = event[Ready]("gateway.ready", "The first frame on every connection.")
)

type Runtime struct {
	InstanceID     string        `json:"instance_id"`
	ProfileID      string        `json:"profile_id" doc:"The home's absolute path."`
	AuthorityEpoch int64         `json:"authority_epoch" doc:"Rises by one at each start of the host."`
	APIVersion     int           `json:"api_version"`
	Version        string        `json:"version"`
	Capabilities   []string      `json:"capabilities"`
	SessionCreate  CreateOptions `json:"session_create"`
}

type CreateOptions struct {
	Sources    []string `json:"sources"`
	Parameters []string `json:"parameters"`
}

type OK struct {
	OK bool `json:"ok"`
}

type Pong struct {
	Pong bool `json:"pong"`
}

type Ready struct {
	Skin             None   `json:"skin"`
	ChangeEvents     bool   `json:"change_events"`
	Heartbeat        bool   `json:"heartbeat"`
	ReplayEpoch      string `json:"replay_epoch"`
	SessionAuthority bool   `json:"session_authority"`
}

type ConfigGetParams struct {
	Key       string `json:"key" doc:"A key of config.set, which needs session_id; or full, mtime, project, profile, reasoning, approvals.mode, or a display key of Hermes."`
	SessionID string `json:"session_id,omitempty"`
	Cwd       string `json:"cwd,omitempty" doc:"For project."`
}

type ConfigSetParams struct {
	SessionRef
	Key   string          `json:"key" doc:"yolo, approval_mode, or what clients keep here for themselves: busy, verbose, show_reasoning."`
	Value json.RawMessage `json:"value,omitempty" doc:"A switch takes 1/0, on/off or true/false; absent toggles it."`
}

// ConfigValue has value, unless the key has fields of its own.
type ConfigValue struct {
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
	Scope string `json:"scope,omitempty"`

	Config  map[string]map[string]any `json:"config,omitempty" doc:"For full."`
	Mtime   *float64                  `json:"mtime,omitempty" doc:"For mtime: of sidecar.toml, or 0."`
	Cwd     string                    `json:"cwd,omitempty" doc:"For project."`
	Branch  *string                   `json:"branch,omitempty" doc:"For project: empty outside a git repository."`
	Home    string                    `json:"home,omitempty" doc:"For profile."`
	Display string                    `json:"display,omitempty" doc:"For profile and reasoning."`
}
