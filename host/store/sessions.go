package store

import (
	"cmp"
	"database/sql"
	"errors"
	"math"

	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Session is a session's row.
type Session struct {
	ID string
	// Position rises with each new session. The database sets it.
	Position int64
	// OwnerID is the session whose subagent this is; empty for any other.
	OwnerID string
	// RequestID and RequestHash make session.create idempotent.
	RequestID, RequestHash string
	Source, Project, Title string
	Hidden                 bool
	StartedAt, ActiveAt    float64
	Revision, Generation   int64
	MessageCount           int
	State                  State
}

// State is what changes as a session goes on. Its maps are replaced, never modified.
type State struct {
	Model     string `json:"model,omitempty"`
	Provider  string `json:"provider,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Mode      string `json:"mode"`
	// ClientKey is set once a client has handed over a key of its own.
	ClientKey bool `json:"client_key,omitempty"`
	// Yolo overrides Mode while it is on.
	Yolo  bool   `json:"yolo,omitempty"`
	Dir   string `json:"dir"`
	Voice string `json:"voice,omitempty"`
	// Relay has the turns run on the remote gateway. StrayRun is a run there that may not have ended.
	Relay    bool   `json:"relay,omitempty"`
	StrayRun string `json:"stray_run,omitempty"`
	// Exports are the variables that commands have changed; nil means unset.
	// Those that look secret are left out.
	Exports map[string]*string `json:"exports,omitempty"`
	Usage   Usage              `json:"usage"`
	// Budget is how the history is made to fit the model's window.
	Budget transcript.Budget `json:"budget,omitzero"`
	// TurnStarts are the latest turns that may have changed files.
	TurnStarts []TurnStart `json:"turn_starts,omitempty"`
	// Notes wait for the model's next step.
	Notes []Note `json:"notes,omitempty"`

	Archived bool `json:"archived,omitempty"`
	Pinned   bool `json:"pinned,omitempty"`
	Unread   bool `json:"unread,omitempty"`
	// What clients keep here for themselves.
	Busy          string `json:"busy,omitempty"`
	Verbose       string `json:"verbose,omitempty"`
	ShowReasoning bool   `json:"show_reasoning,omitempty"`
}

// TurnStart is the checkpoint from before the turn that a message began, or why none covers it.
type TurnStart struct {
	MessageID  int64  `json:"message_id"`
	Checkpoint string `json:"checkpoint,omitempty"`
	Failure    string `json:"failure,omitempty"`
}

// Note is a message for the model that begins no turn.
type Note struct {
	Text string `json:"text"`
	Via  string `json:"via"`
}

// Usage adds up a session's model requests.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
	Calls  int `json:"calls"`
	// Context is the size of the latest request and its reply.
	Context int `json:"context"`
}

// Options are fixed when a session is created.
type Options struct {
	SystemPrompt string `json:"system_prompt"`
	// ClientPrompt is the client's own part of it, for a remote gateway.
	ClientPrompt string `json:"client_prompt,omitempty"`
	// BranchedFrom is the session that this one began as a copy of.
	BranchedFrom string `json:"branched_from,omitempty"`
	BaseURL      string `json:"base_url,omitempty"`
	MaxSteps     int    `json:"max_steps,omitempty"`
	Batch        bool   `json:"batch,omitempty"`
	// Remote names the machine that the session works on; empty for this one.
	Remote string `json:"remote,omitempty"`
	// AppTools are the one option that a resume can replace.
	AppTools    []wire.AppTool `json:"app_tools,omitempty"`
	Checkpoints bool           `json:"checkpoints,omitempty"`
	// Toolsets is nil for all of them.
	Toolsets []string `json:"toolsets"`
	// Env is the client's environment, without what looks secret; nil means the host's.
	Env map[string]string `json:"env"`
}

const selectSessions = `SELECT id, position, coalesce(owner_id, ''), coalesce(request_id, ''), request_hash, source, project, title, hidden,
	started_at, active_at, revision, generation, message_count, state FROM sessions `

func scanSession(rows *sql.Rows) (s Session, err error) {
	err = rows.Scan(&s.ID, &s.Position, &s.OwnerID, &s.RequestID, &s.RequestHash, &s.Source, &s.Project, &s.Title, &s.Hidden,
		&s.StartedAt, &s.ActiveAt, &s.Revision, &s.Generation, &s.MessageCount, asJSON{&s.State})
	return s, err
}

// CreateSession returns ErrDuplicate if the id or the request id is taken.
func (tx *Tx) CreateSession(s Session, options Options) error {
	err := tx.row(`INSERT INTO sessions (id, owner_id, request_id, request_hash, source, project, title, hidden,
		started_at, active_at, revision, generation, message_count, state) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)
		ON CONFLICT DO NOTHING RETURNING position`,
		[]any{s.ID, nullIfEmpty(s.OwnerID), nullIfEmpty(s.RequestID), s.RequestHash, s.Source, s.Project, s.Title, s.Hidden,
			s.StartedAt, s.ActiveAt, s.Revision, s.Generation, s.MessageCount, asJSON{s.State}}, new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrDuplicate
	} else if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO session_options VALUES (?,?)`, s.ID, asJSON{options})
}

// SaveSession writes what changes in every turn. The title has an index, and
// so a statement of its own.
func (tx *Tx) SaveSession(s Session) error {
	return tx.exec(`UPDATE sessions SET hidden = ?, active_at = ?, revision = ?, generation = ?,
		message_count = ?, state = ? WHERE id = ?`,
		s.Hidden, s.ActiveAt, s.Revision, s.Generation, s.MessageCount, asJSON{s.State}, s.ID)
}

func (tx *Tx) SaveOptions(sessionID string, options Options) error {
	return tx.exec(`UPDATE session_options SET options = ? WHERE session_id = ?`, asJSON{options}, sessionID)
}

func (tx *Tx) SetTitle(sessionID, title string) error {
	return tx.exec(`UPDATE sessions SET title = ? WHERE id = ?`, title, sessionID)
}

// DeleteSession also deletes all that belongs to it. What it frees is overwritten.
func (tx *Tx) DeleteSession(id string) error {
	return errors.Join(
		tx.exec(`PRAGMA secure_delete = ON`),
		tx.exec(`DELETE FROM sessions WHERE id = ?`, id),
		tx.exec(`DELETE FROM mutations WHERE session_id = ?`, id),
		tx.exec(`PRAGMA secure_delete = OFF`))
}

func (s *Store) Session(id string) (Session, error) {
	return first(s, scanSession, selectSessions+`WHERE id = ?`, id)
}

func (s *Store) SessionByRequest(requestID string) (Session, error) {
	return first(s, scanSession, selectSessions+`WHERE request_id = ?`, requestID)
}

// LatestSession finds the most recently used session of a source, in any project if project is empty.
func (s *Store) LatestSession(source, project string) (Session, error) {
	const rest = `source = ? AND NOT hidden ORDER BY active_at DESC`
	if project == "" {
		return first(s, scanSession, selectSessions+`WHERE `+rest, source)
	}
	return first(s, scanSession, selectSessions+`WHERE project = ? AND `+rest, project, source)
}

func (s *Store) Options(sessionID string) (Options, error) {
	scan := func(rows *sql.Rows) (options Options, err error) {
		err = rows.Scan(asJSON{&options})
		return options, err
	}
	return first(s, scan, `SELECT options FROM session_options WHERE session_id = ?`, sessionID)
}

// SessionFilter selects sessions; an empty Title matches all.
type SessionFilter struct {
	Title         string
	IncludeHidden bool
	Limit         int
	// Before, if set, leaves out the sessions from this position on.
	Before int64
}

// Sessions lists the newest first.
func (s *Store) Sessions(f SessionFilter) ([]Session, error) {
	where, args := `WHERE position < ? AND (? OR NOT (hidden OR state ->> 'archived' IS TRUE))`, []any{cmp.Or(f.Before, math.MaxInt64), f.IncludeHidden}
	if f.Title != "" {
		where, args = where+` AND title = ?`, append(args, f.Title)
	}
	return all(s, scanSession, selectSessions+where+` ORDER BY position DESC LIMIT ?`, append(args, f.Limit)...)
}

// AddSession is CreateSession for one that begins with messages, whose IDs it sets.
func (tx *Tx) AddSession(s Session, options Options, messages []transcript.Message) error {
	err := tx.CreateSession(s, options)
	for i := 0; i < len(messages) && err == nil; i++ {
		err = tx.AddMessage(s.ID, &messages[i])
	}
	return err
}
