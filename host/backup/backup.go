// Package backup copies a home into one zip file, and back.
package backup

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/store"
)

const (
	database    = "state.db"
	checkpoints = "checkpoints"
	saved       = "sessions"
	keys        = ".env"
)

// kept are the entries of a home that are worth a backup, and can be copied as they are.
var kept = []string{"sidecar.toml", "AGENTS.md", saved}

// Write makes a new file, which appears only once it is whole. A host may be running.
func Write(h home.Home, to string, withKeys bool) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists; give a new name", to)
	}
	if _, err := os.Stat(h.Database()); err != nil {
		return fmt.Errorf("%s holds no sessions to back up; is SIDECAR_HOME right?", h)
	}
	staging, err := os.MkdirTemp(string(h), "backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := store.Copy(h.Database(), filepath.Join(staging, database)); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(to), filepath.Base(to)+".part-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()

	archive := zip.NewWriter(file)
	err = add(archive, staging, database)
	for _, name := range kept {
		err = errors.Join(err, add(archive, string(h), name))
	}
	err = errors.Join(err, checkpoint.Backup(h.Checkpoints(), func(name string, source io.Reader) error {
		return put(archive, checkpoints+"/"+name, source)
	}))
	if withKeys {
		err = errors.Join(err, add(archive, string(h), keys))
	}
	if err := errors.Join(err, archive.Close(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), to)
}

// add archives a file or a tree, if it exists. A link to a file is stored as that file.
func add(archive *zip.Writer, dir, name string) error {
	return fs.WalkDir(os.DirFS(dir), name, func(path string, entry fs.DirEntry, err error) error {
		var source *os.File
		if err == nil && !entry.IsDir() {
			source, err = os.Open(filepath.Join(dir, path))
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if source == nil {
			return err
		}
		defer func() { _ = source.Close() }()
		return put(archive, path, source)
	})
}

func put(archive *zip.Writer, name string, source io.Reader) error {
	target, err := archive.Create(name)
	if err == nil {
		_, err = io.Copy(target, source)
	}
	return err
}
