package wire

import "encoding/json"

var (
	ApprovalRespond  = method[RespondParams, Resolution]("approval.respond", "Answers an open request. The first answer wins. Needs a subscription.")
	ApprovalPending  = method[SessionRef, Approvals]("approval.pending", "Lists the open requests, oldest first.")
	ApprovalReceived = method[ReceivedParams, Acknowledged]("approval.received", "Says that a card is on screen. It decides nothing.")

	ApprovalRequest = event[Prompt]("approval.request", "A call waits for the user's consent.")
	ApprovalSettled = event[Settled]("approval.settled", "A request has ended. Each ends exactly once.")
)

// The choices of an approval.
const (
	Once    = "once"
	Deny    = "deny"
	Session = "session"
	Always  = "always"
)

// Prompt is an open request. Its text has secrets masked, and control and
// bidirectional characters escaped.
type Prompt struct {
	Kind                string   `json:"kind" enum:"approval,clarify"`
	PromptID            string   `json:"prompt_id"`
	RequestID           string   `json:"request_id" doc:"The same as prompt_id."`
	ExecutionGeneration int64    `json:"execution_generation"`
	Choices             []string `json:"choices"`
	AllowPermanent      bool     `json:"allow_permanent"`
	TimeoutSeconds      float64  `json:"timeout_s,omitempty"`

	Question    string `json:"question,omitempty" doc:"For clarify, which has none of the keys below."`
	MultiSelect bool   `json:"multi_select"`
	SubagentID  string `json:"subagent_id,omitempty" doc:"Set when it is a subagent that asks."`

	Command     string `json:"command" doc:"What will run."`
	Description string `json:"description" doc:"Why it asks, in a few words."`
	Cwd         string `json:"cwd" doc:"Where it will run; NAME:FOLDER on a remote machine."`
	Remote      string `json:"remote,omitempty" doc:"The remote machine that it will run on."`
	RunID       string `json:"run_id,omitempty" doc:"Set on a request that a remote gateway's run has made."`

	ToolID   string          `json:"tool_id"`
	Tool     string          `json:"tool"`
	Args     json.RawMessage `json:"args" doc:"The final arguments."`
	Effects  []Effect        `json:"effects" doc:"What it will touch; those that made it ask come first."`
	Summary  string          `json:"summary,omitempty" doc:"The tool's own line about the call."`
	Diff     string          `json:"diff,omitempty" doc:"For a file edit."`
	Undoable bool            `json:"undoable" doc:"A rollback would take back all that it does."`
	Undo     string          `json:"undo,omitempty" doc:"That in words, with the reason if it would not. Absent for a call that only reads."`
	Covers   []string        `json:"covers,omitempty" doc:"What session and always would allow from now on."`
}

// Effect is one thing that a call will do.
type Effect struct {
	Kind   string `json:"kind" enum:"read,write,delete,run,network,system,unknown"`
	Action string `json:"action"`
	Target string `json:"target,omitempty"`
	Reason string `json:"reason,omitempty" doc:"Why this effect needs consent, as a stable code; absent if it does not."`
	Text   string `json:"text" doc:"The effect in plain words."`
}

type RespondParams struct {
	SessionRef
	Choice              string `json:"choice" enum:"once,deny,session,always"`
	PromptID            string `json:"prompt_id,omitempty" doc:"May be left out only while exactly one request is open."`
	ExecutionGeneration *int64 `json:"execution_generation,omitempty"`
	Message             string `json:"message,omitempty" doc:"With deny: what the model should know."`
}

// The statuses of a Resolution.
const (
	Resolved        = "resolved"
	AlreadyResolved = "already_resolved"
)

type Resolution struct {
	Status   string `json:"status" enum:"resolved,already_resolved"`
	PromptID string `json:"prompt_id"`
}

type Approvals struct {
	Approvals []Prompt `json:"approvals"`
}

type ReceivedParams struct {
	SessionRef
	RequestID string `json:"request_id"`
}

type Acknowledged struct {
	Acknowledged bool `json:"acknowledged" doc:"The request is open."`
}

// How a request ends.
const (
	Answered  = "answered"
	Withdrawn = "withdrawn"
	Expired   = "expired"
)

type Settled struct {
	PromptID            string `json:"prompt_id"`
	ExecutionGeneration int64  `json:"execution_generation"`
	Outcome             string `json:"outcome" enum:"answered,withdrawn,expired"`
	Choice              string `json:"choice,omitempty"`
}
