package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// released makes a database whose last commit is only in its log, as after a crash.
func released(t *testing.T) (path string, format int) {
	path = filepath.Join(t.TempDir(), "state.db")
	s, err := Open(path)
	must(t, err)
	t.Cleanup(s.Close)
	must(t, s.Write(func(tx *Tx) error { return tx.exec(`UPDATE host SET authority_epoch = 7`) }))
	files, err := migrations.ReadDir("migrations")
	must(t, err)
	if copies, _ := filepath.Glob(path + ".format-*"); copies != nil {
		t.Errorf("a new database was copied: %v", copies)
	}
	return path, len(files)
}

func withNext(t *testing.T, script string) fs.FS {
	scripts := fstest.MapFS{"migrations/999_next.sql": {Data: []byte(script)}}
	names, _ := fs.Glob(migrations, "migrations/*")
	for _, name := range names {
		data, err := migrations.ReadFile(name)
		must(t, err)
		scripts[name] = &fstest.MapFile{Data: data}
	}
	return scripts
}

func expect(t *testing.T, path string, format, epoch int) {
	t.Helper()
	db, err := sql.Open("sqlite", dataSource(path))
	must(t, err)
	defer func() { _ = db.Close() }()
	var gotFormat, gotEpoch int
	must(t, db.QueryRow(`SELECT user_version, authority_epoch FROM pragma_user_version, host`).Scan(&gotFormat, &gotEpoch))
	if gotFormat != format || gotEpoch != epoch {
		t.Errorf("%s has format %d and epoch %d, want %d and %d", filepath.Base(path), gotFormat, gotEpoch, format, epoch)
	}
}

const change = `ALTER TABLE sessions ADD COLUMN colour TEXT; UPDATE host SET authority_epoch = 8;`

func TestAMigrationKeepsACopyOfTheOldFormat(t *testing.T) {
	t.Parallel()
	path, format := released(t)
	kept := fmt.Sprintf("%s.format-%d", path, format)
	must(t, os.WriteFile(kept+".part", []byte("what a crash left"), 0o600))
	for range 2 {
		s, err := open(path, withNext(t, change))
		must(t, err)
		s.Close()
		expect(t, path, format+1, 8)
		expect(t, kept, format, 7)
	}
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "newer sidecar") {
		t.Errorf("the earlier version opened the upgraded database: %v", err)
	}
	must(t, Check(kept))
}

func TestAFailedMigrationChangesNothing(t *testing.T) {
	t.Parallel()
	path, format := released(t)
	kept := fmt.Sprintf("%s.format-%d", path, format)
	if _, err := open(path, withNext(t, change+`DROP TABLE absent;`)); err == nil || !strings.Contains(err.Error(), kept) {
		t.Errorf("the error should name the copy: %v", err)
	}
	expect(t, path, format, 7)
	expect(t, kept, format, 7)
}

func TestThereIsNoMigrationWithoutACopy(t *testing.T) {
	t.Parallel()
	path, format := released(t)
	must(t, os.Mkdir(fmt.Sprintf("%s.format-%d", path, format), 0o700))
	if _, err := open(path, withNext(t, change)); err == nil || !strings.Contains(err.Error(), "no copy could be made") {
		t.Errorf("the error should blame the copy: %v", err)
	}
	expect(t, path, format, 7)
}
