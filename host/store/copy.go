package store

import (
	"database/sql"
	"fmt"
)

// Copy writes the database at path, as it is at one moment, to a new file. A host may be using it.
func Copy(path, to string) error {
	db, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	if _, err := db.Exec(`VACUUM INTO ?`, to); err != nil {
		return fmt.Errorf("copying %s: %w", path, err)
	}
	return nil
}

// Check fails unless the database at path is whole, and of a format that this version reads.
func Check(path string) error {
	s, err := Open(path)
	if err != nil {
		return err
	}
	defer s.Close()
	var finding string
	if err := s.db.QueryRow(`PRAGMA quick_check(1)`).Scan(&finding); err != nil || finding != "ok" {
		return fmt.Errorf("the database is damaged: %s%v", finding, err)
	}
	return nil
}
