package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, newPlugin) }

func shop(t *testing.T) *sdktest.Host {
	host := sdktest.Start(t)
	host.Configure(map[string]string{"database": "a shop?#.db"})
	for _, sql := range []string{
		"CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT UNIQUE)",
		"CREATE TABLE orders (user REFERENCES users ON DELETE CASCADE)",
		"CREATE TABLE notes (text)",
		"CREATE TABLE log (text)",
		"CREATE VIEW names AS SELECT name FROM users",
		"CREATE TRIGGER logged AFTER INSERT ON notes BEGIN INSERT INTO log VALUES (CASE 1 WHEN 1 THEN 'x' END); END;",
		"INSERT INTO users (name) VALUES ('a'), ('b')",
	} {
		if result := host.Call("sql", sqlArgs{SQL: sql}); result.Failed {
			t.Fatalf("%s: %v", sql, result)
		}
	}
	return host
}

func TestDescribesWhatSQLiteWouldDo(t *testing.T) {
	host := shop(t)
	for sql, want := range map[string]string{
		"SELECT 1":                                        "reads",
		"select * from names; -- DROP":                    "reads users",
		"SELECT ';DELETE' FROM users, orders":             "reads orders, reads users",
		"PRAGMA table_info(users)":                        "reads sqlite_schema",
		"WITH u AS (SELECT * FROM users) SELECT * FROM u": "reads users",
		"WITH u AS (SELECT name FROM users) DELETE FROM log WHERE text IN u": "destroys log, reads users",
		"/* SELECT */ UPDATE log SET text = 1":                               "writes log",
		"INSERT INTO notes VALUES (1)":                                       "writes log, writes notes",
		"DELETE FROM users WHERE id = 1":                                     "destroys orders, destroys users",
		"DELETE FROM log":                                                    "destroys log",
		"DROP TABLE log":                                                     "destroys log, destroys sqlite_schema",
		"CREATE TABLE copy AS SELECT * FROM log":                             "writes sqlite_schema, reads log",
	} {
		if got, err := host.Claims("sql", sqlArgs{SQL: sql}); got != want {
			t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
		}
	}
}

func TestRefusesWhatItCannotDescribe(t *testing.T) {
	host := shop(t)
	other := filepath.Join(host.Context.Project, "other.db")
	for sql, want := range map[string]string{
		"SELECT 1; DROP TABLE log": "more than one",
		"CREATE TRIGGER t AFTER INSERT ON log BEGIN SELECT 1; END; DROP TABLE log": "more than one",
		"ATTACH '" + other + "' AS o": "ATTACH is not available",
		"VACUUM INTO '" + other + "'": "VACUUM is not available",
		"PRAGMA user_version = 3":     "only these pragmas",
		"SELECT * FROM nothing_here":  "no such table",
		" ; -- ":                      "no statement",
	} {
		_, err := host.Claims("sql", sqlArgs{SQL: sql})
		if result := host.Call("sql", sqlArgs{SQL: sql}); err == nil || !strings.Contains(result.Json, want) {
			t.Errorf("%s: described with error %v, ran with %v; want %q", sql, err, result, want)
		}
	}
}

func TestAReadingConnectionCanChangeNothing(t *testing.T) {
	dir := shop(t).Context.Project
	db, err := open(t.Context(), filepath.Join(dir, "a shop?#.db"), false)
	if err != nil {
		t.Fatal(err)
	}
	defer db.close()
	other := filepath.Join(dir, "other.db")
	for sql, want := range map[string]string{"DELETE FROM users": "readonly", "ATTACH '" + other + "' AS o": "attached", "VACUUM INTO '" + other + "'": "attached"} {
		if _, err := db.run(t.Context(), sql, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func TestReturnsRowsAndChanges(t *testing.T) {
	host := shop(t)
	for want, args := range map[string]sqlArgs{
		`{"columns":["name"],"rows":[["b"]]}`: {"SELECT name FROM users WHERE id = ?", []any{2}},
		`{"rows":[],"changed":2}`:             {"INSERT INTO log VALUES (?), (?)", []any{"x", nil}},
	} {
		if got := host.Call("sql", args).Json; got != want {
			t.Errorf("%s: got %s, want %s", args.SQL, got, want)
		}
	}
}

func TestEndlessQueriesEnd(t *testing.T) {
	const forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) "
	host := sdktest.Start(t)
	var got outcome
	host.Decode(host.Call("sql", sqlArgs{SQL: forever + "SELECT i FROM n"}), &got)
	if len(got.Rows) != maxRows || !got.Truncated {
		t.Errorf("got %d rows, truncated: %t", len(got.Rows), got.Truncated)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if result := host.CallContext(ctx, "sql", sqlArgs{SQL: forever + "SELECT count(*) FROM n"}); !result.Interrupted {
		t.Errorf("got %v", result)
	}
	if files, _ := os.ReadDir(host.Context.Project); len(files) > 0 {
		t.Errorf("reading made %v", files)
	}
}
