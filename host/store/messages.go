package store

import (
	"database/sql"

	"github.com/sidecar/sidecar/host/transcript"
)

// AddMessage appends m to a session and sets its ID.
func (tx *Tx) AddMessage(sessionID string, m *transcript.Message) (err error) {
	m.ID, err = tx.insert(`INSERT INTO messages (session_id, role, content, time, detail) VALUES (?,?,?,?,?)`,
		sessionID, m.Role, m.Content, m.Time, asJSON{m})
	return err
}

// Messages returns a session's active messages in order.
func (s *Store) Messages(sessionID string) ([]transcript.Message, error) {
	scan := func(rows *sql.Rows) (m transcript.Message, err error) {
		err = rows.Scan(&m.ID, &m.Role, &m.Content, &m.Time, asJSON{&m})
		return m, err
	}
	return all(s, scan, `SELECT id, role, content, time, detail FROM messages WHERE session_id = ? AND active ORDER BY id`, sessionID)
}
