package wire

import "encoding/json"

// APIVersion changes only when a client written for the old one would break.
const APIVersion = 1

var (
	SessionSetKey = method[KeyParams, OK]("session.set_key", "Hands over the provider's key, which is kept in memory only. Inputs that waited for it run.")

	// ToolInvoke is the one request that the host sends to a client.
	ToolInvoke = callback[InvokeParams, InvokeResult]("tool.invoke", "Runs an in-app tool, on the connection that registered it. The call has passed the gate. An error reply is a failed result. It is never sent twice.")

	KeyRequired   = event[KeyNeed]("key.required", "An input waits for session.set_key, because the host has restarted since the session was given its key.")
	RequestCancel = event[Cancelled]("request.cancel", "The host no longer waits for the reply to a tool.invoke. It goes to that connection alone, and has no seq.")
)

// AppTool is a tool that a client serves itself.
type AppTool struct {
	Name           string          `json:"name" doc:"Up to 64 letters, digits, _ and -."`
	Description    string          `json:"description"`
	InputSchema    json.RawMessage `json:"input_schema" doc:"A JSON Schema for an object. The host validates every call against it."`
	Effect         string          `json:"effect,omitempty" enum:"read,write,destroy" doc:"Only read runs without asking."`
	Target         string          `json:"target,omitempty" doc:"What it touches, for the card, rules and grants. {name} stands for that argument, as in note/{id}."`
	Summary        string          `json:"summary,omitempty" doc:"One line for the card, with {name} as in target."`
	TimeoutSeconds float64         `json:"timeout_s,omitempty" doc:"Default 60; at most 3600."`
}

type InvokeParams struct {
	SessionRef
	ToolID string          `json:"tool_id"`
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
}

type InvokeResult struct {
	Value  json.RawMessage `json:"value,omitempty" doc:"What the model reads: a string as text, anything else as JSON."`
	Images []Image         `json:"images,omitempty"`
}

type Image struct {
	MIME string `json:"mime" enum:"image/png,image/jpeg,image/gif,image/webp"`
	Data string `json:"data" doc:"Base64."`
}

type Cancelled struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Reason string `json:"reason" enum:"interrupted,timeout"`
}

type KeyParams struct {
	SessionRef
	APIKey string `json:"api_key" doc:"Empty makes the session use the host's own key from now on."`
}

type KeyNeed struct {
	Model       string `json:"model"`
	AdmissionID string `json:"admission_id" doc:"The first input that waits."`
}
