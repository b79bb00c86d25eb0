package sdk

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

// Sessions holds one value for each session, such as a browser or a connection.
type Sessions[T any] struct {
	open  func(context.Context, *Call) (T, error)
	close func(T)

	mu      sync.Mutex
	entries map[string]*sessionEntry[T]
	stopped bool
}

type sessionEntry[T any] struct {
	mu            sync.Mutex // held while opening, so that only this session waits
	value         T
	opened, ended bool
}

type sessionState interface {
	end(sessionID string)
	endAll()
}

var errSessionEnded = errors.New("the session has ended")

// PerSession gives each session a value of its own. open makes it at the
// session's first [Sessions.Get]; its context ends with that call, so do not tie
// the value to it. close runs once, when the session is deleted or the plugin
// stops. Call PerSession before [Plugin.Serve].
func PerSession[T any](p *Plugin, open func(context.Context, *Call) (T, error), close func(T)) *Sessions[T] {
	s := &Sessions[T]{open: open, close: close, entries: map[string]*sessionEntry[T]{}}
	p.states = append(p.states, s)
	return s
}

// Get returns the value of the call's session. After a failure to open it, the
// next Get tries again.
func (s *Sessions[T]) Get(ctx context.Context, call *Call) (none T, _ error) {
	s.mu.Lock()
	entry := s.entries[call.SessionID]
	if entry == nil {
		entry = &sessionEntry[T]{ended: s.stopped}
		s.entries[call.SessionID] = entry
	}
	s.mu.Unlock()

	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.ended {
		return none, errSessionEnded
	}
	if !entry.opened {
		value, err := s.open(ctx, call)
		if err != nil {
			return none, err
		}
		entry.value, entry.opened = value, true
	}
	return entry.value, nil
}

func (s *Sessions[T]) end(sessionID string) {
	s.mu.Lock()
	entry := s.entries[sessionID]
	delete(s.entries, sessionID)
	s.mu.Unlock()
	if entry == nil {
		return
	}
	entry.mu.Lock()
	defer entry.mu.Unlock()
	entry.ended = true
	if entry.opened {
		s.close(entry.value)
	}
}

func (s *Sessions[T]) endAll() {
	s.mu.Lock()
	s.stopped = true
	ids := slices.Collect(maps.Keys(s.entries))
	s.mu.Unlock()
	var group sync.WaitGroup
	for _, id := range ids {
		group.Go(func() { s.end(id) })
	}
	group.Wait()
}
