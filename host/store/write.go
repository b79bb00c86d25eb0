package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"sync"
)

// Write runs change in a transaction and returns once it is on disk. Writes
// that arrive during a commit share the next one, so change may be run again
// after a neighbour has failed.
func (s *Store) Write(change func(*Tx) error) error {
	w, mine := &s.writer, &write{change: change}
	w.queueMu.Lock()
	w.queue = append(w.queue, mine)
	w.queueMu.Unlock()

	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	if !mine.done {
		w.queueMu.Lock()
		group := w.queue
		w.queue = nil
		w.queueMu.Unlock()
		w.commit(group)
	}
	return unavailable(mine.err)
}

type write struct {
	change func(*Tx) error
	done   bool // guarded by commitMu, like err
	err    error
}

type writer struct {
	queueMu sync.Mutex
	queue   []*write

	commitMu sync.Mutex
	tx       Tx
}

func (w *writer) commit(group []*write) {
	err := w.transact(group)
	for _, each := range group {
		each.done, each.err = true, err
		if err != nil && len(group) > 1 {
			each.err = w.transact([]*write{each})
		}
	}
}

func (w *writer) transact(group []*write) (err error) {
	if err := w.tx.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = w.tx.exec(`ROLLBACK`) // SQLite may have rolled back already
		}
	}()
	for _, each := range group {
		if err := each.change(&w.tx); err != nil {
			return err
		}
	}
	return w.tx.exec(`COMMIT`)
}

func (w *writer) close() {
	w.commitMu.Lock()
	defer w.commitMu.Unlock()
	for _, statement := range w.tx.statements {
		_ = statement.Close()
	}
	if w.tx.conn != nil {
		_ = w.tx.conn.Close()
	}
}

// Tx is an open transaction. It is valid only inside [Store.Write].
type Tx struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func (tx *Tx) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := tx.statements[query]; ok {
		return statement, nil
	}
	statement, err := tx.conn.PrepareContext(context.Background(), query)
	if err == nil {
		tx.statements[query] = statement
	}
	return statement, err
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.insert(query, args...)
	return err
}

// insert returns the new row's id.
func (tx *Tx) insert(query string, args ...any) (int64, error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

func (tx *Tx) row(query string, args []any, into ...any) error {
	statement, err := tx.prepare(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(into...)
}

// asJSON reads or writes a column that holds value as JSON.
type asJSON struct{ value any }

func (c asJSON) Value() (driver.Value, error) {
	encoded, err := json.Marshal(c.value)
	return string(encoded), err
}

func (c asJSON) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("expected JSON text, found %T", column)
	}
	return json.Unmarshal([]byte(text), c.value)
}

func nullIfEmpty(s string) sql.NullString { return sql.NullString{String: s, Valid: s != ""} }
