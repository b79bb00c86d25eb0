package store

import (
	"database/sql"

	"github.com/sidecar/sidecar/host/transcript"
)

// AddMessage appends m to a session and sets its ID.
func (tx *Tx) AddMessage(sessionID string, m *transcript.Message) (err error) {
	m.ID, err = tx.insert(`INSERT INTO messages (session_id, role, content, time, active, detail) VALUES (?,?,?,?,?,?)`,
		sessionID, m.Role, m.Content, m.Time, !m.Inactive, asJSON{m})
	return err
}

// Rewind takes a message and all after it out of the conversation. They stay stored.
func (tx *Tx) Rewind(sessionID string, from int64) error {
	return tx.exec(`UPDATE messages SET active = 0 WHERE session_id = ? AND id >= ? AND active`, sessionID, from)
}

const selectMessages = `SELECT id, role, content, time, NOT active, detail FROM messages WHERE session_id = ? `

func scanMessage(rows *sql.Rows) (m transcript.Message, err error) {
	err = rows.Scan(&m.ID, &m.Role, &m.Content, &m.Time, &m.Inactive, asJSON{&m})
	return m, err
}

// Messages returns a session's conversation in order.
func (s *Store) Messages(sessionID string) ([]transcript.Message, error) {
	return all(s, scanMessage, selectMessages+`AND active ORDER BY id`, sessionID)
}

// AllMessages also returns those that were rewound.
func (s *Store) AllMessages(sessionID string) ([]transcript.Message, error) {
	return all(s, scanMessage, selectMessages+`ORDER BY id`, sessionID)
}
