package wire

import "encoding/json"

var (
	AuditList    = method[AuditParams, Audit]("audit.list", "Lists the record of calls, newest first.")
	GrantsList   = method[GrantsParams, Grants]("grants.list", "Lists what answers of session and always have allowed.")
	GrantsRevoke = method[RevokeParams, Revoked]("grants.revoke", "Takes a grant back, with effect on the next call.")
)

type AuditParams struct {
	SessionID string  `json:"session_id,omitempty" doc:"A session's id, or how it starts."`
	Tool      string  `json:"tool,omitempty"`
	Verdict   string  `json:"verdict,omitempty" enum:"allow,ask,block"`
	Outcome   string  `json:"outcome,omitempty" enum:"running,ok,failed,interrupted,denied,expired,forbidden,vetoed,invalid,unknown"`
	Contains  string  `json:"contains,omitempty" doc:"Text that the command must hold."`
	Since     float64 `json:"since,omitempty" doc:"Unix seconds."`
	Before    int64   `json:"before,omitempty" doc:"For the next page: the last id of this one."`
	Limit     *int    `json:"limit,omitempty" doc:"1 to 200; default 200."`
}

type Audit struct {
	Calls []CallRecord `json:"calls"`
}

// The outcomes of a call. Those from CallInterrupted on are also the reasons
// in the result of a call that did not run.
const (
	CallRunning     = "running"
	CallOK          = "ok"
	CallFailed      = "failed"
	CallInvalid     = "invalid"
	CallInterrupted = "interrupted"
	CallDenied      = "denied"
	CallExpired     = "expired"
	CallForbidden   = "forbidden"
	CallVetoed      = "vetoed"
	CallUnknown     = "unknown"
)

// CallRecord says what a call was and who let it run. Secrets are masked.
type CallRecord struct {
	Changes
	ID         int64           `json:"id"`
	SessionID  string          `json:"session_id"`
	Time       float64         `json:"time"`
	ToolID     string          `json:"tool_id"`
	ParentID   string          `json:"parent_tool_id,omitempty"`
	SubagentID string          `json:"subagent_id,omitempty"`
	Tool       string          `json:"tool"`
	Command    string          `json:"command"`
	Args       json.RawMessage `json:"args"`
	Cwd        string          `json:"cwd"`
	Verdict    string          `json:"verdict" doc:"allow, ask or block; empty for a call that was never judged."`
	Reasons    []string        `json:"reasons,omitempty"`
	By         string          `json:"by" doc:"What decided: policy, mode, yolo, a rule, a grant, or the client that answered."`
	Confined   bool            `json:"confined" doc:"Whether it ran in the sandbox."`
	Outcome    string          `json:"outcome" enum:"running,ok,failed,interrupted,denied,expired,forbidden,vetoed,invalid,unknown"`
	Duration   float64         `json:"duration_s"`
}

type GrantsParams struct {
	SessionID string `json:"session_id,omitempty" doc:"Only the grants that hold in this session."`
}

type Grants struct {
	Grants []Grant `json:"grants"`
}

type Grant struct {
	ID        string  `json:"id"`
	Scope     string  `json:"scope" enum:"session,always"`
	SessionID string  `json:"session_id,omitempty"`
	Project   string  `json:"project"`
	Action    string  `json:"action"`
	Target    string  `json:"target"`
	Text      string  `json:"text"`
	Time      float64 `json:"time"`
}

type RevokeParams struct {
	ID string `json:"id"`
}

type Revoked struct {
	Revoked bool `json:"revoked" doc:"False if there was no such grant."`
}
