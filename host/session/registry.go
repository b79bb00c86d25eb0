package session

import (
	"maps"
	"runtime"
	"sync"
	"time"
	"weak"
)

// unusedLife is how long a session, and its latest events, stay in memory once it has neither a viewer nor a turn.
const unusedLife = 5 * time.Minute

// registry is the sessions in memory. Its pointers are weak, so a session leaves only when nothing can reach it any
// more, and never exists twice. What keeps one is whoever uses it, its timer, or a pin.
type registry struct {
	mu     sync.Mutex
	byID   map[string]weak.Pointer[Session]
	pinned map[string]*Session
}

// find returns nil for a session that is not in memory, and so not running.
func (r *registry) find(id string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id].Value()
}

// add returns the session with this id that was there first.
func (r *registry) add(s *Session) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if first := r.byID[s.ID].Value(); first != nil {
		return first
	}
	r.put(s)
	return s
}

// replace is add for a session that takes the place of any other.
func (r *registry) replace(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.put(s)
}

func (r *registry) put(s *Session) {
	if r.byID == nil {
		r.byID, r.pinned = map[string]weak.Pointer[Session]{}, map[string]*Session{}
	}
	r.byID[s.ID] = weak.Make(s)
	runtime.AddCleanup(s, r.collected, s.ID)
}

func (r *registry) collected(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID[id].Value() == nil { // or it has been loaded again
		delete(r.byID, id)
	}
}

func (r *registry) remove(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID[s.ID].Value() == s {
		delete(r.byID, s.ID)
		delete(r.pinned, s.ID)
	}
}

func (r *registry) pin(s *Session, pinned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID[s.ID].Value() != s {
		return
	}
	if delete(r.pinned, s.ID); pinned {
		r.pinned[s.ID] = s
	}
}

func (r *registry) all() (loaded []*Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pointer := range r.byID {
		if s := pointer.Value(); s != nil {
			loaded = append(loaded, s)
		}
	}
	return loaded
}

// used keeps the session in memory for unusedLife from now.
func (s *Session) used() *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expireLater()
	return s
}

// expireLater needs mu.
func (s *Session) expireLater() {
	switch {
	case s.retired:
	case s.expiry == nil:
		s.expiry = time.AfterFunc(unusedLife, s.expire)
	default:
		s.expiry.Reset(unusedLife)
	}
}

func (s *Session) expire() {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	inUse := s.turn != nil || len(s.stream.subscriptions) > 0
	if !inUse {
		s.stream.recent, s.stream.recentBytes = nil, 0
	}
	s.manager.sessions.pin(s, inUse || !s.canBeLoadedAgain())
}

// canBeLoadedAgain reports whether the database has all that the session has. It needs both locks.
func (s *Session) canBeLoadedAgain() bool {
	return s.apiKey == "" && !s.owes() && len(s.queue)+len(s.app.Load().declared) == 0 &&
		maps.Equal(s.shell.client, s.options.Env) && len(s.shell.exports) == len(s.row.State.Exports)
}

// retire lets go at once of a session that has been deleted, or of a subagent that has ended.
func (s *Session) retire() {
	s.manager.sessions.remove(s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired = true; s.expiry != nil {
		s.expiry.Stop()
	}
}
