package session

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Session is one conversation. It has two locks so that an answer, an
// interrupt or a delta never waits for the disk: writeMu is held across a
// commit, and mu never across anything that can block.
type Session struct {
	ID      string
	manager *Manager
	options store.Options
	desk    *consent.Desk

	available atomic.Pointer[availability]

	writeMu sync.Mutex // taken before mu
	mu      sync.Mutex

	// Changed under both locks, so either is enough to read.
	row     store.Session
	queue   []store.Input        // every input that is not over, in order
	history []transcript.Message // nil while it is not loaded; only ever appended to
	turn    *turn                // nil when idle

	// Guarded by mu.
	stream  stream
	prompts []wire.Prompt // the open requests
	shell   shell
	place   *pluginpb.Place // nil until a remote session has reached its machine
	apiKey  string          // a client's own key, never stored
}

func (m *Manager) newSession(row store.Session, options store.Options) *Session {
	s := &Session{ID: row.ID, manager: m, options: options, row: row}
	s.stream.epoch = newID()
	s.shell.client, s.shell.exports = options.Env, row.State.Exports
	s.desk = consent.NewDesk(requestListener{s})
	return s
}

// change is one step of a session: written in one transaction, and only then
// applied to memory and announced, with no snapshot in between.
type change struct {
	row      store.Session
	messages []transcript.Message
	writes   []func(*store.Tx) error
	applies  []func() // run under mu
}

// change begins a step. The caller holds writeMu until it has been committed.
func (s *Session) change() *change { return &change{row: s.row} }

func (c *change) write(f func(*store.Tx) error) { c.writes = append(c.writes, f) }
func (c *change) then(f func())                 { c.applies = append(c.applies, f) }

func (c *change) add(m transcript.Message) {
	m.Time = store.Now()
	c.messages = append(c.messages, m)
	c.row.MessageCount++
	c.row.ActiveAt = m.Time
}

func (s *Session) commit(c *change) error {
	err := s.manager.store.Write(func(tx *store.Tx) error {
		for _, write := range c.writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		for i := range c.messages {
			if err := tx.AddMessage(s.ID, &c.messages[i]); err != nil {
				return err
			}
		}
		return tx.SaveSession(c.row)
	})
	if err != nil {
		s.manager.Log.Error("a change was not stored", "session", s.ID, "error", err)
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.row = c.row
	if s.history != nil {
		s.history = append(s.history, c.messages...)
	}
	for _, apply := range c.applies {
		apply()
	}
	return nil
}

// update commits the step that build describes.
func (s *Session) update(build func(*change) error) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	c := s.change()
	if err := build(c); err != nil {
		return err
	}
	return s.commit(c)
}

// loadHistory needs writeMu.
func (s *Session) loadHistory() error {
	if s.history != nil {
		return nil
	}
	messages, err := s.manager.store.Messages(s.ID)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.history = slices.Grow(messages, 1) // not nil, even if empty
	return nil
}

// shrink frees the history of a session that nobody is using. It needs writeMu.
func (s *Session) shrink() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil && len(s.stream.subscriptions) == 0 {
		s.history = nil
	}
}
