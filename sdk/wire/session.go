package wire

import "encoding/json"

var (
	SessionCreate    = method[CreateParams, Snapshot]("session.create", "Starts a session and subscribes the caller to it.")
	SessionResume    = method[ResumeParams, Snapshot]("session.resume", "Subscribes the caller. It then gets exactly the events after the snapshot's last_sequence.")
	SessionList      = method[ListParams, SessionPage]("session.list", "Lists sessions, newest first.")
	SessionGetInfo   = method[SessionRef, Info]("session.info", "Describes a session.")
	SessionDetach    = method[DetachParams, Detached]("session.detach", "Ends a subscription. A running turn goes on.")
	SessionInterrupt = method[InterruptParams, Handle]("session.interrupt", "Stops the running turn. Queued inputs go on.")

	SessionInfo      = event[State]("session.info", "The queue or the settings have changed.")
	SessionReplayGap = event[ReplayGap]("session.replay_gap", "The viewer fell too far behind and was unsubscribed. Resume the session.")
)

// SessionRef is the params of a method that needs only a session.
type SessionRef struct {
	SessionID string `json:"session_id"`
}

type CreateParams struct {
	RequestID      string            `json:"request_id,omitempty" doc:"Makes the call idempotent, also across restarts."`
	Source         string            `json:"source,omitempty" enum:"cli,tui,gui,desktop,acp,tool,oneshot"`
	Cwd            string            `json:"cwd,omitempty" doc:"The project folder. Default: where the host was started."`
	Remote         string            `json:"remote,omitempty" doc:"Works on a machine from [remotes] in sidecar.toml. cwd is then a folder there; default: its dir."`
	Local          bool              `json:"local,omitempty" doc:"Turns run on this machine, although [relay] is set."`
	Title          string            `json:"title,omitempty"`
	Model          string            `json:"model,omitempty"`
	Provider       string            `json:"provider,omitempty"`
	BaseURL        string            `json:"base_url,omitempty" doc:"Another endpoint. It never gets the host's own key."`
	APIKey         string            `json:"api_key,omitempty" doc:"Kept in memory only."`
	Reasoning      string            `json:"reasoning,omitempty" doc:"The reasoning effort, passed to the model."`
	MaxTurns       json.Number       `json:"max_turns,omitempty" doc:"The most model requests in one turn."`
	SystemPrompt   string            `json:"system_prompt,omitempty" doc:"Replaces the built-in system prompt."`
	Instructions   string            `json:"instructions,omitempty" doc:"Added to the system prompt."`
	IgnoreRules    bool              `json:"ignore_rules,omitempty" doc:"Leaves AGENTS.md files out of the system prompt."`
	Toolsets       []string          `json:"toolsets,omitzero" doc:"Absent: all. Empty: no tools."`
	Tools          []AppTool         `json:"tools,omitempty" doc:"Tools that this connection serves. They are offered whatever toolsets says."`
	Checkpoints    bool              `json:"checkpoints,omitempty" doc:"Takes checkpoints, whatever the setting says."`
	NoProject      bool              `json:"no_project,omitempty" doc:"The session has no project folder, so every change to a file asks."`
	ClientEnv      map[string]string `json:"client_env,omitempty" doc:"The environment for commands, in place of the host's."`
	ApprovalMode   string            `json:"approval_mode,omitempty" enum:"read-only,ask,risk,yolo"`
	Yolo           bool              `json:"yolo,omitempty" doc:"Starts with yolo switched on."`
	BatchApprovals bool              `json:"batch_approvals,omitempty" doc:"Asks about all calls of a reply at once. Always on for gui and desktop."`
	Hidden         bool              `json:"hidden,omitempty" doc:"Left out of session.list."`
	Cols           int               `json:"cols,omitempty" doc:"Ignored."`

	// Hermes' options without a use here: accepted while off or empty.
	Skills              []string       `json:"skills,omitempty" unused:""`
	Editor              map[string]any `json:"editor,omitempty" unused:""`
	SafeMode            bool           `json:"safe_mode,omitempty" unused:""`
	IgnoreUserConfig    bool           `json:"ignore_user_config,omitempty" unused:""`
	AcceptHooks         bool           `json:"accept_hooks,omitempty" unused:""`
	PassSessionID       bool           `json:"pass_session_id,omitempty" unused:""`
	FollowProfileConfig bool           `json:"follow_profile_config,omitempty" unused:""`
}

type ResumeParams struct {
	SessionID    string            `json:"session_id,omitempty" doc:"Give exactly one of session_id, title and latest."`
	Title        string            `json:"title,omitempty"`
	Latest       string            `json:"latest,omitempty" enum:"cli,tui" doc:"The most recently used session of this source."`
	Workspace    string            `json:"workspace,omitempty" doc:"With latest: only sessions of this folder."`
	Remote       string            `json:"remote,omitempty" doc:"With latest: workspace is a folder on this remote machine; default: its dir."`
	OmitMessages bool              `json:"omit_messages,omitempty"`
	Tools        []AppTool         `json:"tools,omitzero" doc:"Replaces the session's in-app tools, and makes this connection serve them."`
	APIKey       string            `json:"api_key,omitempty" doc:"Hands over the session's key again after a restart."`
	BaseURL      string            `json:"base_url,omitempty" doc:"The server that api_key is for. The key is dropped if the session was created for another."`
	ClientEnv    map[string]string `json:"client_env,omitempty" doc:"Hands over the secret variables again, which are never stored."`

	DisplayProjection bool           `json:"display_projection,omitempty" doc:"Ignored."`
	DeferHistory      bool           `json:"defer_history,omitempty" doc:"Ignored."`
	Cols              int            `json:"cols,omitempty" doc:"Ignored."`
	Source            string         `json:"source,omitempty" doc:"Ignored."`
	Editor            map[string]any `json:"editor,omitempty" unused:""`
}

// Snapshot is a session as it stood when the subscription began.
type Snapshot struct {
	SessionID           string     `json:"session_id"`
	StoredSessionID     string     `json:"stored_session_id"`
	Messages            []Message  `json:"messages"`
	MessageCount        int        `json:"message_count"`
	Partial             string     `json:"partial,omitempty" doc:"What has been streamed so far of the reply in progress."`
	Running             bool       `json:"running"`
	AuthorityEpoch      int64      `json:"authority_epoch"`
	ReplayEpoch         string     `json:"replay_epoch"`
	LastSequence        int64      `json:"last_sequence"`
	SubscriptionID      string     `json:"subscription_id"`
	Revision            int64      `json:"revision"`
	ExecutionGeneration int64      `json:"execution_generation"`
	Pending             []Pending  `json:"pending"`
	Prompts             []Prompt   `json:"prompts" doc:"The open requests."`
	Info                Info       `json:"info"`
	VoiceState          VoiceState `json:"voice_state"`
	Usage               *Usage     `json:"usage,omitempty"`
}

type Message struct {
	RowID      int64      `json:"row_id"`
	Role       string     `json:"role" enum:"user,assistant,tool"`
	Content    string     `json:"content"`
	Text       string     `json:"text" doc:"The same as content, for older clients."`
	Timestamp  float64    `json:"timestamp"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	Via        string     `json:"via,omitempty" enum:"steer,host" doc:"Set on a user message that began no turn: one sent during a turn, or a notice from the host."`
}

type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function ToolFunction `json:"function"`
}

type ToolFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type Info struct {
	Remote          string              `json:"remote,omitempty" doc:"The remote machine that the session works on. cwd is then NAME:FOLDER."`
	Relay           string              `json:"relay,omitempty" doc:"The remote gateway that runs the turns."`
	DesktopProtocol string              `json:"desktop_protocol"`
	Source          string              `json:"source"`
	Title           string              `json:"title"`
	Model           string              `json:"model" doc:"Empty while no model is connected."`
	Lazy            bool                `json:"lazy"`
	NeedsKey        bool                `json:"needs_key" doc:"Prompts wait for session.set_key."`
	ProfileID       string              `json:"profile_id"`
	ProfileName     string              `json:"profile_name"`
	Cwd             string              `json:"cwd" doc:"The project folder."`
	ApprovalMode    string              `json:"approval_mode" enum:"read-only,ask,risk,yolo"`
	Voice           string              `json:"voice" enum:"off,voice_only,all" doc:"With all, replies are spoken."`
	Sandbox         string              `json:"sandbox" doc:"What confines commands that nobody approved: 'landlock' and what it limits, or 'none:' and why."`
	Tools           map[string][]string `json:"tools" doc:"Tool names by toolset."`
	Skills          None                `json:"skills"`
}

// State is the part of a session that changes, and Info beside it.
type State struct {
	Info
	StoredSessionID     string    `json:"stored_session_id"`
	Pending             []Pending `json:"pending"`
	Running             bool      `json:"running"`
	Revision            int64     `json:"revision"`
	ExecutionGeneration int64     `json:"execution_generation"`
	AuthorityEpoch      int64     `json:"authority_epoch"`
}

type ListParams struct {
	Limit         *int   `json:"limit,omitempty" doc:"1 to 200; default 200."`
	Title         string `json:"title,omitempty" doc:"Only sessions with exactly this title."`
	IncludeHidden bool   `json:"include_hidden,omitempty" doc:"Also hidden and archived sessions, and subagents' transcripts."`
	Cursor        string `json:"cursor,omitempty" doc:"The next_cursor of the page before."`
}

type SessionPage struct {
	Scope      string       `json:"scope"`
	Sessions   []SessionRow `json:"sessions"`
	NextCursor string       `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}

type SessionRow struct {
	SessionID    string  `json:"session_id"`
	ID           string  `json:"id"`
	Title        string  `json:"title"`
	Source       string  `json:"source"`
	Cwd          string  `json:"cwd"`
	StartedAt    float64 `json:"started_at"`
	MessageCount int     `json:"message_count"`
	Running      bool    `json:"running"`
	Archived     bool    `json:"archived"`
	Hidden       bool    `json:"hidden"`
	Pinned       bool    `json:"pinned"`
	Unread       bool    `json:"unread"`
}

type DetachParams struct {
	SessionRef
	SubscriptionID string `json:"subscription_id"`
	EndReason      string `json:"end_reason,omitempty" enum:"tui_close,tui_shutdown"`
}

type Detached struct {
	SessionID      string `json:"session_id"`
	SubscriptionID string `json:"subscription_id"`
	Detached       bool   `json:"detached" doc:"False for a stale subscription."`
}

type InterruptParams struct {
	SessionRef
	ExecutionGeneration *int64 `json:"execution_generation,omitempty" doc:"Absent: whichever turn is running."`
}

type Ref struct {
	ProfileID string `json:"profile_id"`
	SessionID string `json:"session_id"`
}

type Handle struct {
	Ref                 Ref    `json:"ref"`
	InstanceID          string `json:"instance_id"`
	AuthorityEpoch      int64  `json:"authority_epoch"`
	Revision            int64  `json:"revision"`
	ExecutionGeneration int64  `json:"execution_generation"`
	ExecutionState      string `json:"execution_state" enum:"idle,running,unknown"`
}

type ReplayGap struct {
	ReplayEpoch string `json:"replay_epoch"`
	LatestSeq   int64  `json:"latest_seq"`
}

// Session returns the id, also from params that embed a SessionRef.
func (r SessionRef) Session() string { return r.SessionID }
