package store

import (
	"database/sql"

	"github.com/sidecar/sidecar/sdk/wire"
)

// SaveCall writes a call's audit record, and sets its ID the first time.
func (tx *Tx) SaveCall(c *wire.CallRecord, isNew bool) (err error) {
	if !isNew {
		return tx.exec(`UPDATE calls SET outcome = ?, detail = ? WHERE id = ?`, c.Outcome, asJSON{c}, c.ID)
	}
	c.ID, err = tx.insert(`INSERT INTO calls (session_id, time, tool, verdict, outcome, detail) VALUES (?,?,?,?,?,?)`,
		c.SessionID, c.Time, c.Tool, c.Verdict, c.Outcome, asJSON{c})
	return err
}

// LoseCalls marks a session's unfinished calls after a crash.
func (tx *Tx) LoseCalls(sessionID string) error {
	return tx.exec(`UPDATE calls SET outcome = ? WHERE session_id = ? AND outcome = ?`, wire.CallUnknown, sessionID, wire.CallRunning)
}

// Calls lists audit records, newest first.
func (s *Store) Calls(f wire.AuditParams, limit int) ([]wire.CallRecord, error) {
	where, args := `WHERE time >= ?`, []any{f.Since}
	and := func(condition string, value any, wanted bool) {
		if wanted {
			where, args = where+` AND `+condition, append(args, value)
		}
	}
	if f.SessionID != "" {
		where, args = where+` AND session_id BETWEEN ? AND ?`, append(args, f.SessionID, f.SessionID+"\U0010FFFF")
	}
	and(`tool = ?`, f.Tool, f.Tool != "")
	and(`verdict = ?`, f.Verdict, f.Verdict != "")
	and(`outcome = ?`, f.Outcome, f.Outcome != "")
	and(`instr(detail ->> 'command', ?) > 0`, f.Contains, f.Contains != "")
	and(`id < ?`, f.Before, f.Before != 0)
	scan := func(rows *sql.Rows) (c wire.CallRecord, err error) {
		err = rows.Scan(asJSON{&c}, &c.ID, &c.Outcome) // the columns are newer than the detail
		return c, err
	}
	return all(s, scan, `SELECT detail, id, outcome FROM calls `+where+` ORDER BY id DESC LIMIT ?`, append(args, limit)...)
}
