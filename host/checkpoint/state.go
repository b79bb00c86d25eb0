package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"strings"
)

type kind int64

// The numbers are stored.
const (
	absent kind = iota
	file
	link
	folder
	// The store has no copy of the remaining kinds.
	ignored
	oversize
	unreadable
	special
)

func (k kind) leftOut() bool    { return k >= ignored }
func (k kind) hasContent() bool { return k == file || k == link }

// hides reports whether anything may be at or below such a path without a scan seeing it.
func (k kind) hides() bool { return k == ignored || k == unreadable }

// state is what a path holds: a content's id, a kind and 12 bits of Unix mode. Equal
// contents share an id, so equal states mean equal files. Zero is absent.
type state int64

func stateOf(k kind, mode uint32, content int64) state {
	return state(content<<16 | int64(k)<<12 | int64(mode&0o7777))
}

func bare(k kind) state { return stateOf(k, 0, 0) }

func (s state) kind() kind     { return kind(s >> 12 & 15) }
func (s state) content() int64 { return int64(s >> 16) }
func (s state) mode() uint32   { return uint32(s & 0o7777) }

func (s state) fileMode() fs.FileMode {
	mode := fs.FileMode(s & 0o777)
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if s&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

// actor is who made a change. A positive one is a restore, by the id of the checkpoint it took first.
type actor int64

const (
	byUser  actor = 0
	byAgent actor = -1
	// byEither marks what was found after a call whose end was never recorded.
	byEither actor = -2
)

// agentOf is the agent of one session. Its number lies below byEither, and is stored.
// What is found while calls of several sessions run is byAgent.
func agentOf(session string) actor {
	sum := sha256.Sum256([]byte(session))
	return byEither - 1 - actor(binary.BigEndian.Uint64(sum[:])>>16)
}

func (a actor) isAgent() bool { return a == byAgent || a < byEither }

// change is one line of the ledger.
type change struct {
	by       actor
	from, to state
}

// Paths are relative to the project, with slashes. The project itself is "".

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

func parent(path string) string {
	dir, _ := split(path)
	return dir
}

func within(path, dir string) bool {
	return dir == "" || path == dir || strings.HasPrefix(path, dir) && path[len(dir)] == '/'
}

// isGit ignores case, as the file systems of macOS and Windows do.
func isGit(name string) bool { return strings.EqualFold(name, ".git") }
