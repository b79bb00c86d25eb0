package store

import (
	"database/sql"

	"github.com/sidecar/sidecar/sdk/wire"
)

// Mutation is a change's result, kept so that repeating the request is harmless.
type Mutation struct {
	RequestID, RequestHash string
	Result                 wire.Mutation
}

func (tx *Tx) AddMutation(m Mutation) error {
	return tx.exec(`INSERT INTO mutations VALUES (?,?,?,?)`, m.Result.SessionID, m.RequestID, m.RequestHash, asJSON{m.Result})
}

func (s *Store) Mutation(sessionID, requestID string) (Mutation, error) {
	scan := func(rows *sql.Rows) (m Mutation, err error) {
		err = rows.Scan(&m.RequestID, &m.RequestHash, asJSON{&m.Result})
		return m, err
	}
	return first(s, scan, `SELECT request_id, request_hash, result FROM mutations WHERE session_id = ? AND request_id = ?`, sessionID, requestID)
}
