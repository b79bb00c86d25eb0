// Package checkpoint records a project's files before calls that may write, and puts them back.
//
// Each folder has one SQLite file. It holds what the last scan found, and a ledger of every
// change that a scan has seen, with who made it. A checkpoint is a position in that ledger,
// so taking one costs as much as the change. docs/checkpoint-store.md has the format and the crash order.
package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	storeSuffix = ".db"
	// markSuffix names the empty file that exists while a call's changes are unrecorded.
	markSuffix = ".call"
)

var errClosed = errors.New("the checkpoint store is closed")

// Limits must all be positive.
type Limits struct {
	MaxFileBytes int64 // a larger file is left out
	// A project with more than MaxFiles is refused. Keep is the number of checkpoints per folder.
	MaxFiles, Keep int
	MaxStoreBytes  int64 // of all folders together
	MaxAge         time.Duration
}

// Store holds the checkpoints of all folders. One process uses it at a time.
type Store struct {
	dir, userHome string
	exclude       []string
	limits        Limits

	mu      sync.Mutex
	folders map[string]*Folder // by the name of their store; nil once closed
}

// NewStore does no I/O. The absolute paths in exclude are left out of every checkpoint.
func NewStore(dir string, userHome string, exclude []string, l Limits) *Store {
	return &Store{dir: dir, userHome: userHome, exclude: exclude, limits: l, folders: map[string]*Folder{}}
}

// Folder returns the checkpoints of a project, shared by all who ask for it until the last has called release.
func (s *Store) Folder(dir string) (f *Folder, release func(), err error) {
	p, err := s.project(dir)
	if err != nil {
		return nil, nil, err
	}
	sum := sha256.Sum256([]byte(p.root))
	name := hex.EncodeToString(sum[:12])

	s.mu.Lock()
	defer s.mu.Unlock()
	for s.folders[name] != nil && s.folders[name].users == 0 { // on its way out
		gone := s.folders[name].gone
		s.mu.Unlock()
		<-gone
		s.mu.Lock()
	}
	if s.folders == nil {
		return nil, nil, errClosed
	}
	if f = s.folders[name]; f == nil {
		f = newFolder(s, p, name)
		s.folders[name] = f
	}
	f.users++
	return f, sync.OnceFunc(func() { s.release(f) }), nil
}

func (s *Store) project(dir string) (project, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return project{}, err
	}
	root = resolve(root)
	info, err := os.Stat(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // a deleted project can be restored
		return project{}, err
	}
	refuse := func(why string) (project, error) {
		return project{}, fmt.Errorf("no checkpoints are taken of %s, which %s; work in a project's folder", root, why)
	}
	if err == nil && !info.IsDir() {
		return refuse("is not a folder")
	}
	if filepath.Dir(root) == root {
		return refuse("is the root of the file system")
	}
	for home, why := resolve(s.userHome), "is your home folder"; home != filepath.Dir(home); home, why = filepath.Dir(home), "holds your home folder" {
		if other, err := os.Stat(home); err == nil && os.SameFile(info, other) {
			return refuse(why)
		}
	}
	p := project{root: root, limits: s.limits}
	for _, path := range append([]string{s.dir}, s.exclude...) {
		if path = resolve(path); path == root {
			return refuse("is sidecar's own")
		}
		p.excluded = append(p.excluded, path)
	}
	return p, nil
}

func (s *Store) release(f *Folder) {
	s.mu.Lock()
	f.users--
	last := f.users == 0
	s.mu.Unlock()
	if last {
		f.close()
		s.mu.Lock()
		delete(s.folders, f.name)
		s.mu.Unlock()
		close(f.gone)
	}
}

// Close stops the scans in progress and closes every folder.
func (s *Store) Close() {
	s.mu.Lock()
	folders := s.folders
	s.folders = nil
	s.mu.Unlock()
	for _, f := range folders {
		f.close()
	}
}
