package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Backup passes add a consistent copy of each file of the store in dir, named relative to it.
// A host may be writing the store meanwhile.
func Backup(dir string, add func(name string, r io.Reader) error) error {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, f := range files {
		switch filepath.Ext(f.Name()) {
		case storeSuffix:
			err = copyDB(filepath.Join(dir, f.Name()), add)
		case markSuffix:
			err = add(f.Name(), strings.NewReader(""))
		}
		if err != nil {
			return fmt.Errorf("copying the checkpoints in %s: %w", f.Name(), err)
		}
	}
	return nil
}

func copyDB(path string, add func(name string, r io.Reader) error) error {
	scratch, err := os.MkdirTemp("", "sidecar-backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	pool, err := openSQLite(path)
	if err != nil {
		return err
	}
	copied := filepath.Join(scratch, "copy")
	_, err = pool.Exec("VACUUM INTO ?", copied)
	if err = errors.Join(err, pool.Close()); err != nil {
		if _, gone := os.Stat(path); errors.Is(gone, fs.ErrNotExist) {
			return nil // pruned meanwhile
		}
		return err
	}
	f, err := os.Open(copied)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return add(filepath.Base(path), f)
}
