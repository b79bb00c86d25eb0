package store

import (
	"context"
	"embed"
	"fmt"
)

// The database's user_version is the number of these that have run. A released
// file never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate() error {
	files, err := migrations.ReadDir("migrations")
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
	return s.Write(func(tx *Tx) error {
		for _, file := range files[version:] {
			script, err := migrations.ReadFile("migrations/" + file.Name())
			if err != nil {
				return err
			}
			if _, err := tx.conn.ExecContext(context.Background(), string(script)); err != nil {
				return fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
		return tx.exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(files)))
	})
}
