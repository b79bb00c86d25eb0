package wire

var (
	DelegationPause  = method[PauseParams, Paused]("delegation.pause", "Stops, or allows again, new subagents in every session. Running ones go on.")
	DelegationStatus = method[AnySession, Delegation]("delegation.status", "Lists the host's running subagents, and its limits.")
	SubagentList     = method[SessionRef, Subagents]("subagent.list", "Lists a session's running subagents.")

	SubagentRequested = event[SubagentEvent]("subagent.spawn_requested", "A task waits for a subagent.")
	SubagentStart     = event[SubagentEvent]("subagent.start", "A subagent has begun its task.")
	SubagentProgress  = event[SubagentEvent]("subagent.progress", "A subagent said something between its calls.")
	SubagentTool      = event[SubagentEvent]("subagent.tool", "A subagent's call is about to run.")
	SubagentComplete  = event[SubagentEvent]("subagent.complete", "A subagent has ended.")
)

type PauseParams struct {
	AnySession
	Paused *bool `json:"paused,omitempty" doc:"Default: true."`
}

type Paused struct {
	Paused bool `json:"paused"`
}

type Delegation struct {
	Paused                bool       `json:"paused"`
	Active                []Subagent `json:"active"`
	MaxSpawnDepth         int        `json:"max_spawn_depth"`
	MaxConcurrentChildren int        `json:"max_concurrent_children"`
}

type Subagents struct {
	Subagents   []Subagent `json:"subagents"`
	Delegations []None     `json:"delegations" doc:"Always empty: no subagent outlives the call that started it."`
}

type Subagent struct {
	SubagentID string  `json:"subagent_id" doc:"Also the id of the hidden session that holds its transcript."`
	ParentID   string  `json:"parent_id,omitempty" doc:"The subagent that started it, if one did."`
	Depth      int     `json:"depth"`
	Goal       string  `json:"goal"`
	Model      string  `json:"model"`
	StartedAt  float64 `json:"started_at"`
	Status     string  `json:"status" enum:"queued,running,completed,failed,interrupted"`
	ToolCount  int     `json:"tool_count"`
}

type SubagentEvent struct {
	Subagent
	TaskIndex       int     `json:"task_index"`
	TaskCount       int     `json:"task_count"`
	ToolName        string  `json:"tool_name,omitempty"`
	ToolPreview     string  `json:"tool_preview,omitempty"`
	Text            string  `json:"text,omitempty"`
	Summary         string  `json:"summary,omitempty"`
	DurationSeconds float64 `json:"duration_seconds,omitempty"`
	InputTokens     int     `json:"input_tokens,omitempty"`
	OutputTokens    int     `json:"output_tokens,omitempty"`
	APICalls        int     `json:"api_calls,omitempty"`
}
