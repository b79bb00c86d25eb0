package files

import (
	"hash/fnv"
	"sync"
)

const (
	maxSeenFiles    = 10_000 // per session
	maxSeenSessions = 256
)

// digest is the SHA-256 of a file's bytes. The zero value matches no file.
type digest [32]byte

// seenFiles remembers what each session last read or wrote.
type seenFiles struct {
	mu       sync.Mutex
	sessions recent[*recent[digest]]
}

func (s *seenFiles) record(session, path string, content digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, known := s.sessions.get(session)
	if !known {
		files = &recent[digest]{}
	}
	s.sessions.put(session, files, maxSeenSessions)
	files.put(path, content, maxSeenFiles)
}

// stale reports whether the session saw path with other content.
func (s *seenFiles) stale(session, path string, content digest) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, known := s.sessions.get(session)
	if !known {
		return false
	}
	seen, known := files.get(path)
	return known && seen != content
}

func (s *seenFiles) endSession(session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions.young, session)
	delete(s.sessions.old, session)
}

// recent is a map that keeps at least the last limit keys put, and at most twice as many.
type recent[V any] struct{ young, old map[string]V }

func (r *recent[V]) get(key string) (V, bool) {
	value, found := r.young[key]
	if !found {
		value, found = r.old[key]
	}
	return value, found
}

func (r *recent[V]) put(key string, value V, limit int) {
	if r.young == nil || len(r.young) >= limit {
		r.young, r.old = map[string]V{}, r.young
	}
	r.young[key] = value
}

// pathLocks makes sessions that edit one file take turns.
type pathLocks [64]sync.Mutex

func (l *pathLocks) lock(path string) (unlock func()) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(path))
	mu := &l[hash.Sum32()%uint32(len(l))]
	mu.Lock()
	return mu.Unlock
}
