package wire

import "encoding/json"

var (
	PromptSubmit         = method[SubmitParams, Receipt]("prompt.submit", "Queues an input, which is durable once this answers. Needs a subscription.")
	CallTool             = method[CallParams, Receipt]("tool.call", "Runs one tool as a turn of its own, through the same queue and gate, with no model. Needs a subscription.")
	PromptReceipt        = method[ReceiptParams, Receipt]("prompt.receipt", "Says what has become of an input.")
	PromptCancel         = method[InputRef, Receipt]("prompt.cancel", "Takes a queued input back.")
	PromptResolveUnknown = method[ResolveParams, Receipt]("prompt.resolve_unknown", "Accepts that a turn was lost in a crash, so that the queue goes on. The input is not run again.")
	SessionSteer         = method[SteerParams, Steered]("session.steer", "Adds a message to the running turn, which the model reads at its next step. Needs a subscription.")
	SessionRedirect      = method[SteerParams, Steered]("session.redirect", "Like session.steer, and also cuts short the reply that the model is writing.")
	ProcessList          = method[SessionRef, Processes]("process.list", "Lists the session's background jobs.")

	MessageStart    = event[TurnStart]("message.start", "A turn has begun.")
	MessageDelta    = event[Text]("message.delta", "More of the reply's text.")
	MessageInterim  = event[Interim]("message.interim", "The text that came with tool calls is complete.")
	MessageComplete = event[TurnEnd]("message.complete", "The turn is over and stored.")
	MessageNote     = event[Note]("message.note", "A message that began no turn has entered the transcript.")
	ReasoningDelta  = event[Text]("reasoning.delta", "More of the model's reasoning.")
	StatusUpdate    = event[Status]("status.update", "Something the user should know, such as a retry or a job's end.")
	ToolGenerating  = event[ToolName]("tool.generating", "The model has begun to write a call.")
	ToolStart       = event[CallStart]("tool.start", "A call has passed the gate and is about to run.")
	ToolOutput      = event[CallOutput]("tool.output", "Live output of a running call. A flood is thinned out.")
	ToolComplete    = event[CallEnd]("tool.complete", "A call's result is stored. A call that did not run has this event alone.")
)

type SubmitParams struct {
	SessionRef
	Text         string       `json:"text"`
	InputID      string       `json:"input_id,omitempty" doc:"Makes the call idempotent. At most 1024 characters."`
	SubmissionID string       `json:"submission_id,omitempty" doc:"Another name for input_id."`
	Unattended   bool         `json:"unattended,omitempty" doc:"Nobody can be asked: a call that needs consent is denied."`
	Context      string       `json:"context,omitempty" doc:"What the user is looking at, such as the open note. The model gets it with this input; it is no part of the text."`
	Attachments  []Attachment `json:"attachments,omitempty"`

	Queued       bool   `json:"queued,omitempty" doc:"Ignored."`
	VoiceTurn    bool   `json:"voice_turn,omitempty" doc:"Ignored."`
	VoiceContext any    `json:"voice_context,omitempty" doc:"Ignored."`
	Interrupted  bool   `json:"interrupted,omitempty" doc:"Ignored."`
	Surface      string `json:"surface,omitempty" doc:"Ignored."`
	Finite       bool   `json:"finite,omitempty" doc:"Ignored."`
	DisplayKind  string `json:"display_kind,omitempty" doc:"Ignored."`
	TitlePreview string `json:"title_preview,omitempty" doc:"Ignored."`
}

// Attachment is a file on the host's machine. A picture is sent to the model; of anything else it is told the path.
type Attachment struct {
	Path string `json:"path"`
	MIME string `json:"mime,omitempty" doc:"Ignored: the content decides."`
}

type SteerParams struct {
	SessionRef
	Text                string `json:"text"`
	ExecutionGeneration *int64 `json:"execution_generation,omitempty"`
}

type Steered struct {
	Status              string `json:"status" enum:"queued,redirected,rejected" doc:"rejected: the model will not be asked again in this turn; submit the text instead."`
	Text                string `json:"text"`
	ExecutionGeneration int64  `json:"execution_generation"`
	AuthorityEpoch      int64  `json:"authority_epoch"`
}

type CallParams struct {
	SessionRef
	Name       string                     `json:"name"`
	Args       map[string]json.RawMessage `json:"args,omitempty"`
	InputID    string                     `json:"input_id,omitempty" doc:"Makes the call idempotent."`
	Unattended bool                       `json:"unattended,omitempty" doc:"As for prompt.submit."`
}

// Receipt is the state of an input.
type Receipt struct {
	AdmissionID         string  `json:"admission_id"`
	Ref                 Ref     `json:"ref"`
	Sequence            int64   `json:"sequence"`
	Status              string  `json:"status" enum:"queued,started,terminal,unknown"`
	Outcome             *string `json:"outcome" enum:"completed,interrupted,failed,cancelled"`
	AuthorityEpoch      int64   `json:"authority_epoch"`
	ExecutionGeneration *int64  `json:"execution_generation"`
	Result              *string `json:"result,omitempty" doc:"The turn's last text, if it was asked for."`
	Usage               *Usage  `json:"usage,omitempty"`
}

type InputRef struct {
	SessionRef
	AdmissionID string `json:"admission_id"`
}

type ReceiptParams struct {
	InputRef
	IncludeResult bool `json:"include_result,omitempty"`
}

type ResolveParams struct {
	InputRef
	ExecutionGeneration int64 `json:"execution_generation"`
}

// Pending is an input that is not over.
type Pending struct {
	Receipt
	InputID string `json:"input_id"`
	Text    string `json:"text"`
}

type TurnStart struct {
	Input  TurnInput `json:"input"`
	TurnID string    `json:"turn_id"`
}

type TurnInput struct {
	Text         string `json:"text"`
	SubmissionID string `json:"submission_id"`
}

type Text struct {
	Text string `json:"text"`
}

type Note struct {
	Text string `json:"text"`
	Via  string `json:"via" enum:"steer,host"`
}

type Interim struct {
	Text            string `json:"text"`
	AlreadyStreamed bool   `json:"already_streamed"`
}

// The statuses of a TurnEnd.
const (
	TurnComplete    = "complete"
	TurnInterrupted = "interrupted"
	TurnError       = "error"
)

type TurnEnd struct {
	Text          string `json:"text" doc:"The last reply; for a failed turn, why it failed."`
	Content       string `json:"content" doc:"The same as text."`
	AdmissionID   string `json:"admission_id"`
	Status        string `json:"status" enum:"complete,interrupted,error"`
	Outcome       string `json:"outcome" enum:"completed,cancelled,failed"`
	Usage         *Usage `json:"usage,omitempty"`
	Warning       string `json:"warning,omitempty"`
	FailureReason string `json:"failure_reason,omitempty" doc:"The cause and the mend."`
}

// Usage counts tokens and model requests over the whole session.
type Usage struct {
	Model          string `json:"model"`
	Input          int    `json:"input"`
	Output         int    `json:"output"`
	Total          int    `json:"total"`
	Calls          int    `json:"calls"`
	ContextUsed    int    `json:"context_used,omitempty"`
	ContextMax     int    `json:"context_max,omitempty"`
	ContextPercent int    `json:"context_percent,omitempty"`
}

type Status struct {
	Kind string `json:"kind" enum:"status,process,warn,compacting"`
	Text string `json:"text"`
}

type ToolName struct {
	Name string `json:"name"`
}

// CallRef names a call, in both of the spellings that clients read.
type CallRef struct {
	ToolID     string `json:"tool_id"`
	Name       string `json:"name"`
	ToolCallID string `json:"tool_call_id"`
	ToolName   string `json:"tool_name"`
	ParentID   string `json:"parent_tool_id,omitempty" doc:"Set on a call that another call made."`
}

type CallStart struct {
	CallRef
	Context string          `json:"context" doc:"One line that says what the call does."`
	Args    json.RawMessage `json:"args"`
}

type CallOutput struct {
	ToolID string `json:"tool_id"`
	Text   string `json:"text"`
}

type CallEnd struct {
	CallRef
	Changes
	Args       json.RawMessage `json:"args"`
	Result     json.RawMessage `json:"result" doc:"The tool's JSON result, or its text as a string."`
	ResultText string          `json:"result_text" doc:"The result as the model reads it."`
	IsError    bool            `json:"is_error"`
	Duration   float64         `json:"duration_s"`
	InlineDiff string          `json:"inline_diff,omitempty"`
}

type Processes struct {
	Processes []Process `json:"processes"`
}

type Process struct {
	ID            string  `json:"session_id" doc:"The job's id, for the process tool."`
	Command       string  `json:"command"`
	Status        string  `json:"status" enum:"running,exited"`
	PID           int     `json:"pid"`
	UptimeSeconds float64 `json:"uptime_seconds"`
	ExitCode      *int    `json:"exit_code,omitempty"`
	OutputPreview string  `json:"output_preview"`
}
