package checkpoint

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

const formatVersion = 1

const schema = `
CREATE TABLE project (root TEXT, files INTEGER, bytes INTEGER, last_change INTEGER, restoring INTEGER);
CREATE TABLE contents (id INTEGER PRIMARY KEY AUTOINCREMENT, sum BLOB UNIQUE, size INTEGER, data BLOB);
CREATE TABLE entries (dir TEXT, name TEXT, state INTEGER, size INTEGER, stamp INTEGER, PRIMARY KEY (dir, name)) WITHOUT ROWID;
CREATE INDEX entries_by_state ON entries (state);
CREATE TABLE changes (id INTEGER PRIMARY KEY, path TEXT, actor INTEGER, old INTEGER, new INTEGER);
CREATE INDEX changes_by_old ON changes (old);
CREATE TABLE checkpoints (id INTEGER PRIMARY KEY AUTOINCREMENT, hash TEXT, time INTEGER, message TEXT, origin INTEGER, last_change INTEGER);
CREATE TABLE plan (path TEXT PRIMARY KEY, state INTEGER) WITHOUT ROWID;
`

// summary is the one row of the table project.
type summary struct {
	totals
	lastChange int64
	restoring  actor // the restore whose plan is stored and whose writes are not yet recorded
}

// db is one folder's store. The first write opens a transaction, so a scan that finds nothing
// costs nothing. The first error sticks: later statements do nothing, and finish returns it.
type db struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	writing    bool
	err        error

	summary
	committed summary
	grown     int64 // bytes added since the store's size was last checked
}

func openSQLite(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&_pragma=busy_timeout(10000)"}
	return sql.Open("sqlite", name.String())
}

func openDB(path, root string) (*db, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	pool, err := openSQLite(path)
	if err != nil {
		return nil, err
	}
	d := &db{pool: pool, statements: map[string]*sql.Stmt{}}
	if d.conn, err = pool.Conn(context.Background()); err == nil {
		err = d.prepare(root)
	}
	if err != nil {
		d.close()
		return nil, fmt.Errorf("the checkpoint store %s cannot be used: %w; move it away to start a new one", path, err)
	}
	return d, nil
}

func (d *db) prepare(root string) error {
	version := d.number("PRAGMA user_version")
	if version != 0 && version != formatVersion {
		return fmt.Errorf("it has format %d, and this sidecar knows only format %d", version, formatVersion)
	}
	if version == 0 {
		d.script("PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL")
	}
	d.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 2097152; PRAGMA wal_autocheckpoint = 400")
	if version == 0 {
		d.exec(fmt.Sprintf("PRAGMA user_version = %d", formatVersion))
		d.script(schema)
		d.exec("INSERT INTO project VALUES (?, 0, 0, 0, 0)", root)
	}
	d.row("SELECT files, bytes, last_change, restoring FROM project", nil, &d.files, &d.bytes, &d.lastChange, &d.restoring)
	d.committed = d.summary
	return d.finish(nil)
}

// close has no error to report: everything that matters was committed.
func (d *db) close() {
	for _, statement := range d.statements {
		_ = statement.Close()
	}
	if d.conn != nil {
		_ = d.conn.Close()
	}
	_ = d.pool.Close()
}

func (d *db) fail(err error) {
	if d.err == nil && err != nil {
		d.err = fmt.Errorf("checkpoint store: %w", err)
	}
}

func (d *db) script(text string) {
	if d.err == nil {
		_, err := d.conn.ExecContext(context.Background(), text)
		d.fail(err)
	}
}

// statement returns nil after an error.
func (d *db) statement(query string) *sql.Stmt {
	if d.err != nil {
		return nil
	}
	if d.statements[query] == nil {
		statement, err := d.conn.PrepareContext(context.Background(), query)
		if d.fail(err); err != nil {
			return nil
		}
		d.statements[query] = statement
	}
	return d.statements[query]
}

// exec returns the id of the row it inserted, if it did.
func (d *db) exec(query string, args ...any) (id int64) {
	if !d.writing {
		d.script("BEGIN IMMEDIATE")
		d.writing = true
	}
	if statement := d.statement(query); statement != nil {
		result, err := statement.Exec(args...)
		if err == nil {
			id, err = result.LastInsertId()
		}
		d.fail(err)
	}
	return id
}

// each scans every row into the destinations, and calls visit.
func (d *db) each(query string, args []any, visit func(), into ...any) {
	statement := d.statement(query)
	if statement == nil {
		return
	}
	rows, err := statement.Query(args...)
	if d.fail(err); err != nil {
		return
	}
	for d.err == nil && rows.Next() {
		if d.fail(rows.Scan(into...)); d.err == nil {
			visit()
		}
	}
	d.fail(errors.Join(rows.Err(), rows.Close()))
}

func (d *db) row(query string, args []any, into ...any) (found bool) {
	d.each(query, args, func() { found = true }, into...)
	return found
}

// number returns 0 if there is no row.
func (d *db) number(query string, args ...any) (n int64) {
	d.row(query, args, &n)
	return n
}

// finish commits, unless the caller or a statement has failed: then it rolls back and returns why.
func (d *db) finish(err error) error {
	if err == nil && d.summary != d.committed {
		d.exec("UPDATE project SET files = ?, bytes = ?, last_change = ?, restoring = ?", d.files, d.bytes, d.lastChange, d.restoring)
	}
	if err == nil && d.writing {
		d.script("COMMIT")
	}
	if d.err != nil {
		err = d.err
	}
	if err == nil {
		d.committed = d.summary
	} else if d.summary = d.committed; d.writing {
		_, _ = d.conn.ExecContext(context.Background(), "ROLLBACK") // SQLite may have done so already
	}
	d.writing, d.err = false, nil
	return err
}
