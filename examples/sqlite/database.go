package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/sidecar/sidecar/sdk"
)

const (
	maxRows        = 1000
	maxResultBytes = 1 << 20
	maxValueBytes  = 16 << 20
)

func databasePath(call *sdk.Call) (string, error) {
	var settings struct{ Database string }
	if err := call.Settings(&settings); err != nil {
		return "", err
	}
	path := cmp.Or(settings.Database, "data.db")
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(call.Project, call.Dir), path)
	}
	return path, nil
}

// database is a connection that lasts for one call, so that none inherits another's state.
type database struct {
	*sql.Conn
	pool *sql.DB
}

func open(ctx context.Context, path string, writable bool) (*database, error) {
	mode := "ro"
	if writable {
		mode = "rwc"
	} else if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		mode = "memory" // reads as empty, and makes no file
	}
	source := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&mode=" + mode}
	pool, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), pool.Close())
	}
	db := &database{conn, pool}
	// Even a read-only connection could reach other files through ATTACH or VACUUM INTO.
	for limit, value := range map[int]int{lib.SQLITE_LIMIT_ATTACHED: 0, lib.SQLITE_LIMIT_LENGTH: maxValueBytes} {
		if _, err := sqlite.Limit(conn, limit, value); err != nil {
			db.close()
			return nil, err
		}
	}
	return db, nil
}

func (db *database) close() { _, _ = db.Close(), db.pool.Close() }

type outcome struct {
	Columns   []string `json:"columns,omitempty"`
	Rows      [][]any  `json:"rows"`
	Truncated bool     `json:"truncated,omitempty"`
	Changed   int64    `json:"changed,omitempty"`
}

func (db *database) run(ctx context.Context, statement string, params []any) (*outcome, error) {
	result := &outcome{Rows: [][]any{}}
	size := 0
	var err error
	result.Columns, err = db.each(ctx, statement, params, func(row []any) bool {
		if result.Truncated = len(result.Rows) == maxRows || size > maxResultBytes; !result.Truncated {
			result.Rows = append(result.Rows, row)
			size += len(fmt.Sprint(row...))
		}
		return !result.Truncated
	})
	if err != nil {
		return nil, err
	}
	return result, db.QueryRowContext(ctx, "SELECT changes()").Scan(&result.Changed)
}

// each passes rows to use until it returns false.
func (db *database) each(ctx context.Context, statement string, params []any, use func(row []any) bool) (columns []string, err error) {
	for i, param := range params {
		if number, ok := param.(float64); ok && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			params[i] = int64(number) // JSON has no integers
		}
	}
	rows, err := db.QueryContext(ctx, statement, params...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	if columns, err = rows.Columns(); err != nil {
		return nil, err
	}
	for rows.Next() {
		row, into := make([]any, len(columns)), make([]any, len(columns))
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		if !use(row) {
			break
		}
	}
	return columns, rows.Err()
}
