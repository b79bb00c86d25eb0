package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// The database's user_version is the number of these that have run. A released
// file never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(path string, scripts fs.FS) error {
	files, err := fs.ReadDir(scripts, "migrations")
	if err != nil {
		return err
	}
	tx := &s.writer.tx
	var version int
	if err := tx.row(`PRAGMA user_version`, nil, &version); err != nil {
		return fmt.Errorf("%w; if the file is damaged, restore a backup or move it away", err)
	}
	if version > len(files) {
		return fmt.Errorf("it was written by a newer sidecar (format %d; this one reads up to %d) and was left untouched; update sidecar, or set SIDECAR_HOME to another folder", version, len(files))
	}
	// Every time, because a restored copy comes without it.
	if _, err := tx.conn.ExecContext(context.Background(), `PRAGMA journal_mode = WAL`); err != nil || version == len(files) {
		return err
	}
	kept := fmt.Sprintf("%s.format-%d", path, version)
	if version > 0 {
		if err := keepCopy(path, kept); err != nil {
			return fmt.Errorf("it needs an upgrade, and was left as it is because no copy could be made first: %w", err)
		}
	}
	err = s.Write(func(tx *Tx) error {
		for _, file := range files[version:] {
			script, err := fs.ReadFile(scripts, "migrations/"+file.Name())
			if err != nil {
				return err
			}
			if _, err := tx.conn.ExecContext(context.Background(), string(script)); err != nil {
				return fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
		return tx.exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(files)))
	})
	if err != nil && version > 0 {
		return fmt.Errorf("the upgrade from format %d failed and changed nothing, so the earlier sidecar still opens it; %s is a copy: %w", version, kept, err)
	}
	return err
}

// keepCopy replaces the file at to only with a copy that is whole and on disk.
func keepCopy(path, to string) error {
	part := to + ".part"
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(part) }()
	if err := errors.Join(Copy(path, part), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(part, to)
}
