package wire

import (
	"encoding/json"
	"strings"
)

const (
	// Path is the WebSocket's route.
	Path = "/api/ws"
	// Subprotocol is offered beside TicketPrefix + ticket by a client that has a ticket.
	Subprotocol  = "hermes-gateway-v1"
	TicketPrefix = "hermes-gateway-ticket."
	// MaxRequestBytes bounds one frame from a client.
	MaxRequestBytes = 32 << 20
)

// Frame is any message on the socket: a request, a reply or an event.
type Frame struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Notification is the params of a frame whose method is "event".
type Notification[P any] struct {
	Type      string `json:"type"`
	SessionID string `json:"session_id,omitempty"`
	Payload   P      `json:"payload"`
	// Seq rises by one per session within a ReplayEpoch.
	Seq         int64  `json:"seq,omitempty"`
	ReplayEpoch string `json:"replay_epoch,omitempty"`
	// The rest is set on the events of a turn.
	AuthorityEpoch      int64  `json:"authority_epoch,omitempty"`
	ExecutionGeneration int64  `json:"execution_generation,omitempty"`
	AdmissionID         string `json:"admission_id,omitempty"`
}

// Error is a refused request. Clients branch on Data.Reason, which Message repeats.
type Error struct {
	Code    int        `json:"code"`
	Message string     `json:"message"`
	Data    *ErrorData `json:"data,omitempty"`
}

// ErrorData says what was wrong and how to mend it.
type ErrorData struct {
	Reason Reason   `json:"reason"`
	Field  string   `json:"field,omitempty"`
	Fields []string `json:"fields,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

func (e *Error) Error() string {
	if e.Data == nil || e.Data.Detail == "" {
		return e.Message
	}
	return e.Data.Detail
}

// Reason is the stable name of an error. It matches with errors.Is.
type Reason string

const (
	InvalidParams          Reason = "invalid_params"
	ProfileMismatch        Reason = "profile_mismatch"
	NotFound               Reason = "not_found"
	PermissionDenied       Reason = "permission_denied"
	StaleGeneration        Reason = "stale_generation"
	AdmissionConflict      Reason = "admission_conflict"
	QueueFull              Reason = "queue_full"
	UnknownExecution       Reason = "unknown_execution"
	RevisionConflict       Reason = "revision_conflict"
	SessionBusy            Reason = "session_busy"
	UnsupportedCommand     Reason = "unsupported_command"
	ExportTooLarge         Reason = "export_too_large"
	UseModelMutation       Reason = "use_session_mutation_model"
	ModelFailed            Reason = "model_failed"
	InvalidCheckpoint      Reason = "invalid_checkpoint"
	CheckpointsUnavailable Reason = "checkpoints_unavailable"
	RuntimeDraining        Reason = "runtime_draining"
	FrameTooLarge          Reason = "frame_too_large"
	StorageUnavailable     Reason = "storage_unavailable"
	UnknownMethod          Reason = "unknown_method"

	GatewayRunUnavailable      Reason = "gateway_run_unavailable"
	GatewayApprovalInProgress  Reason = "gateway_approval_in_progress"
	GatewayApprovalRelayFailed Reason = "gateway_approval_relay_failed"
	NeedsLocalSession          Reason = "needs_local_session"
)

func (r Reason) Error() string { return string(r) }

// Is makes errors.Is(err, wire.NotFound) work.
func (e *Error) Is(target error) bool { return e.Data != nil && target == error(e.Data.Reason) }

// JSON-RPC's own codes, and the two that all reasons share.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeUnknownMethod  = -32601
	CodeInternal       = -32603
	CodeRefused        = 4001
	CodeStorage        = 5001
)

// Refuse returns the error for a reason, with one line of detail.
func Refuse(reason Reason, format string, args ...any) *Error {
	code := CodeRefused
	if reason == StorageUnavailable {
		code = CodeStorage
	}
	return &Error{code, string(reason), &ErrorData{Reason: reason, Detail: detail(format, args...)}}
}

// maxFieldRunes bounds the echo of a key that the client made up.
const maxFieldRunes = 64

// Invalid returns invalid_params for one key.
func Invalid(field, format string, args ...any) *Error {
	field = shorten(field, maxFieldRunes)
	err := Refuse(InvalidParams, strings.ReplaceAll(field, "%", "%%")+": "+format, args...)
	err.Data.Field, err.Data.Fields = field, []string{field}
	return err
}
