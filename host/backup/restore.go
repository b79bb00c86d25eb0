package backup

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/store"
)

// Restore puts a backup in place, once it has checked it. What it replaces is
// moved to the folder that it returns, which is empty if there was nothing.
func Restore(h home.Home, from string) (aside string, err error) {
	unlock, err := h.Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	staging, err := os.MkdirTemp(string(h), "restore-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := unpack(from, staging); err != nil {
		return "", fmt.Errorf("nothing was restored from %s: %w", from, err)
	}
	entries, err := os.ReadDir(staging)
	if err != nil {
		return "", err
	}
	if aside, err = os.MkdirTemp(string(h), "before-restore-"+time.Now().Format("20060102-")); err != nil {
		return "", err
	}
	// The log goes with its database: beside another, SQLite would replay it into that one.
	replaced := []string{database + "-wal", database + "-shm"}
	for _, entry := range entries {
		replaced = append(replaced, entry.Name())
	}
	for _, name := range replaced {
		if err := os.Rename(h.Join(name), filepath.Join(aside, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return aside, err
		}
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(staging, entry.Name()), h.Join(entry.Name())); err != nil {
			return aside, err
		}
	}
	if os.Remove(aside) == nil {
		aside = ""
	}
	return aside, nil
}

func unpack(from, to string) error {
	archive, err := zip.OpenReader(from)
	if err != nil {
		return fmt.Errorf("%w; give a file that `sidecar backup` wrote", err)
	}
	defer func() { _ = archive.Close() }()
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := extractAll(&archive.Reader, uint64(info.Size()), to); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(to, database)); err != nil {
		return errors.New("it holds no database; give a file that `sidecar backup` wrote")
	}
	return store.Check(filepath.Join(to, database))
}

// extractAll refuses entries that share their bytes, with which a small archive could fill any disk.
func extractAll(archive *zip.Reader, size uint64, to string) error {
	for _, entry := range archive.File {
		if entry.CompressedSize64 > size {
			return errors.New("its entries overlap or are cut short; give a file that `sidecar backup` wrote")
		}
		size -= entry.CompressedSize64
	}
	for _, entry := range archive.File {
		if !belongs(entry.Name) {
			continue
		}
		if err := extract(entry, filepath.Join(to, entry.Name)); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return nil
}

// belongs reports whether a backup could have a file of this name. A folder in the place of a file would stop the host.
func belongs(name string) bool {
	top, _, inFolder := strings.Cut(name, "/")
	return fs.ValidPath(name) && filepath.IsLocal(name) && slices.Contains(append(kept, database, keys, checkpoints), top) &&
		inFolder == (top == checkpoints || top == saved)
}

func extract(entry *zip.File, to string) error {
	source, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
