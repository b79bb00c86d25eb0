package store

import (
	"database/sql"

	"github.com/sidecar/sidecar/host/policy"
)

// Grant is a stored answer of "session" or, without a SessionID, "always".
type Grant struct {
	policy.Grant
	ID, SessionID string
	Time          float64
}

func (tx *Tx) AddGrant(g Grant) error {
	return tx.exec(`INSERT INTO grants VALUES (?,?,?,?,?,?,?)`,
		g.ID, nullIfEmpty(g.SessionID), g.Project, g.Action, string(g.Reason), g.Target, g.Time)
}

func (tx *Tx) DeleteGrant(id string) error { return tx.exec(`DELETE FROM grants WHERE id = ?`, id) }

// Grants lists every grant, oldest first.
func (tx *Tx) Grants() ([]Grant, error) {
	scan := func(rows *sql.Rows) (g Grant, err error) {
		err = rows.Scan(&g.ID, &g.SessionID, &g.Project, &g.Action, &g.Reason, &g.Target, &g.Time)
		return g, err
	}
	return all(tx, scan, `SELECT id, coalesce(session_id, ''), project, action, reason, target, time FROM grants ORDER BY time`)
}
