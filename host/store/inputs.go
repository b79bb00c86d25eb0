package store

import (
	"database/sql"
	"encoding/json"
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/sidecar/sidecar/host/transcript"
)

// The statuses of an Input.
const (
	Queued   = "queued"
	Started  = "started"
	Terminal = "terminal"
	// Unknown is a started input whose host died. It is never run again.
	Unknown = "unknown"
)

// Input is something that a client submitted.
type Input struct {
	Sequence      int64 // set by AddInput
	ID, SessionID string
	InputID       string // the client's own id
	Status        string
	Outcome       string // empty until terminal
	Generation    int64  // zero until started
	Body          InputBody
	Result        string
}

// InputBody is a prompt, or with Tool set, a call that the user makes.
type InputBody struct {
	Text       string             `json:"text"`
	Context    string             `json:"context,omitempty"`
	Images     []transcript.Image `json:"images,omitempty"`
	Tool       string             `json:"tool,omitempty"`
	Args       json.RawMessage    `json:"args,omitempty"`
	Unattended bool               `json:"unattended,omitempty"`
	// NoQuestions is set when the client can show approvals, but not the model's questions.
	NoQuestions bool `json:"no_questions,omitempty"`
}

const selectInputs = `SELECT sequence, id, session_id, input_id, status, outcome, generation, body, result FROM inputs `

func scanInput(rows *sql.Rows) (in Input, err error) {
	err = rows.Scan(&in.Sequence, &in.ID, &in.SessionID, &in.InputID, &in.Status, &in.Outcome, &in.Generation, asJSON{&in.Body}, &in.Result)
	return in, err
}

// AddInput returns ErrDuplicate if the session has an input with this InputID.
func (tx *Tx) AddInput(in *Input) (err error) {
	in.Sequence, err = tx.insert(`INSERT INTO inputs (id, session_id, input_id, status, outcome, generation, body, result)
		VALUES (?,?,?,?,?,?,?,?)`, in.ID, in.SessionID, in.InputID, in.Status, in.Outcome, in.Generation, asJSON{in.Body}, in.Result)
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code() == sqlite3.SQLITE_CONSTRAINT_UNIQUE {
		return ErrDuplicate
	}
	return err
}

func (tx *Tx) SaveInput(in Input) error {
	return tx.exec(`UPDATE inputs SET status = ?, outcome = ?, generation = ?, result = ? WHERE sequence = ?`,
		in.Status, in.Outcome, in.Generation, in.Result, in.Sequence)
}

func (s *Store) Input(sessionID, id string) (Input, error) {
	return first(s, scanInput, selectInputs+`WHERE id = ? AND session_id = ?`, id, sessionID)
}

func (s *Store) InputByClientID(sessionID, inputID string) (Input, error) {
	return first(s, scanInput, selectInputs+`WHERE session_id = ? AND input_id = ?`, sessionID, inputID)
}

// PendingInputs lists a session's inputs that are not over, in order.
func (s *Store) PendingInputs(sessionID string) ([]Input, error) {
	return all(s, scanInput, selectInputs+`INDEXED BY inputs_pending WHERE session_id = ? AND status <> 'terminal' ORDER BY sequence`, sessionID)
}

// UnfinishedSessions lists the sessions that have a queued or started input.
func (tx *Tx) UnfinishedSessions() ([]string, error) {
	return all(tx, scanString, `SELECT DISTINCT session_id FROM inputs INDEXED BY inputs_pending
		WHERE status <> 'terminal' AND status <> 'unknown'`)
}
