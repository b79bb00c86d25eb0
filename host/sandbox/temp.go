package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// maxTempBase leaves room for sockets, whose paths may have 107 bytes.
	maxTempBase = 32
	// tempLife is how long a session's temp folder outlasts its last command.
	tempLife = 7 * 24 * time.Hour
)

// tempStem is how the temp folders of this home's sessions begin.
func tempStem(hostHome string) string {
	base := os.TempDir()
	if info, err := os.Stat(base); err != nil || !info.IsDir() || len(base) > maxTempBase || !filepath.IsAbs(base) {
		base = "/tmp"
	}
	return filepath.Join(resolve(base), "sc-"+digest(hostHome)[:6])
}

// TempDir is a session's TMPDIR, or "" if there is no sandbox.
func (s *Sandbox) TempDir(session string) string {
	if !s.on {
		return ""
	}
	return s.tempStem + digest(session)[:8]
}

// MakeTempDir readies the folder for a command, confined or not.
func (s *Sandbox) MakeTempDir(session string) error {
	dir := s.TempDir(session)
	if dir == "" {
		return nil
	}
	made := os.Mkdir(dir, 0o700) // it is there already, unless this is the session's first call
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return fmt.Errorf("the session's temp folder cannot be made; start sidecar with another TMPDIR: %w", errors.Join(made, err))
	case !info.IsDir() || !ownedByUser(info):
		return fmt.Errorf("%s, the session's temp folder, is not a folder of this user; remove it or start a new session", dir)
	case time.Since(info.ModTime()) > time.Hour:
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is swept early
	}
	return nil
}

// Sweep removes the temp folders that are empty or long unused. No command may be running.
func (s *Sandbox) Sweep() {
	if !s.on {
		return
	}
	base, prefix := filepath.Split(s.tempStem)
	entries, _ := os.ReadDir(base)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		dir := base + entry.Name()
		if info, err := entry.Info(); err == nil && ownedByUser(info) && os.Remove(dir) != nil && time.Since(info.ModTime()) > tempLife {
			removeTree(dir)
		}
	}
}

// removeTree also takes read-only folders, such as a module cache's.
func removeTree(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
