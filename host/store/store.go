// Package store keeps sessions, inputs, messages, calls and grants in SQLite.
// A write that has returned is on disk.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
)

var (
	// ErrUnavailable wraps every failure of the database itself.
	ErrUnavailable = errors.New("the database is unavailable")
	ErrNotFound    = errors.New("not found")
	ErrDuplicate   = errors.New("it exists already")
)

// Store is safe for concurrent use.
type Store struct {
	db     *sql.DB // for reads, which never wait for the writer
	writer writer
}

// Open creates or migrates the database at path.
func Open(path string) (*Store, error) { return open(path, migrations) }

func open(path string, scripts fs.FS) (*Store, error) {
	db, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(1)
	s := &Store{db: db}
	conn, err := db.Conn(context.Background())
	if err == nil {
		s.writer.tx = Tx{conn: conn, statements: map[string]*sql.Stmt{}}
		err = s.migrate(path, scripts)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	return s, nil
}

func dataSource(path string) string {
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	name.RawQuery = "_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)"
	return name.String()
}

// Close waits for the write in progress. What was committed stays, whatever happens here.
func (s *Store) Close() {
	s.writer.close()
	_ = s.db.Close()
}

// NextEpoch counts this start of the host.
func (tx *Tx) NextEpoch() (epoch int64, err error) {
	err = tx.row(`UPDATE host SET authority_epoch = authority_epoch + 1 RETURNING authority_epoch`, nil, &epoch)
	return epoch, err
}

// Now is the time as the database and the wire keep it.
func Now() float64 { return float64(time.Now().UnixMicro()) / 1e6 }

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// source is a Store or a Tx.
type source interface {
	rows(query string, args []any) (*sql.Rows, error)
}

func (s *Store) rows(query string, args []any) (*sql.Rows, error) { return s.db.Query(query, args...) }

func (tx *Tx) rows(query string, args []any) (*sql.Rows, error) {
	return tx.conn.QueryContext(context.Background(), query, args...)
}

// all runs a query and scans every row.
func all[T any](from source, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := from.rows(query, args)
	if err != nil {
		return nil, unavailable(err)
	}
	defer func() { _ = rows.Close() }()
	var found []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, unavailable(err)
		}
		found = append(found, item)
	}
	return found, unavailable(rows.Err())
}

// first is all for a query of one row.
func first[T any](s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) (item T, err error) {
	found, err := all(s, scan, query+" LIMIT 1", args...)
	if err != nil {
		return item, err
	}
	if len(found) == 0 {
		return item, ErrNotFound
	}
	return found[0], nil
}

func scanString(rows *sql.Rows) (value string, err error) {
	err = rows.Scan(&value)
	return value, err
}
