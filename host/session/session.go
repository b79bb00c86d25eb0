package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Session is one conversation. It has two locks so that an answer, an
// interrupt or a delta never waits for the disk: writeMu is held across a
// commit, and mu never across anything that can block.
type Session struct {
	ID       string
	manager  *Manager
	options  store.Options
	desk     *consent.Desk // a subagent shares its root's
	app      atomic.Pointer[app]
	lent     atomic.Pointer[supervisor.Supervisor] // of a client's MCP servers, if any
	project  string
	undo     undoState
	ownTools tool.Set
	// life ends every turn without exception: when the host stops, or for a subagent, the call that started it.
	life context.Context
	task *task // nil unless this is a running subagent

	available atomic.Pointer[availability]
	mirror    atomic.Pointer[mirror] // of the latest turn, if that was relayed

	writeMu sync.Mutex // taken before mu
	mu      sync.Mutex

	// Changed under both locks, so either is enough to read.
	row     store.Session
	queue   []store.Input        // every input that is not over, in order
	history []transcript.Message // nil while it is not loaded; only ever appended to
	turn    *turn                // nil when idle
	deleted bool
	apiKey  string // a client's own key, never stored

	// owed is what has happened but could not be stored. It goes with the next commit. Guarded by writeMu.
	owed change
	// staged adds a reply to the next commit, usually that of its first call's start. Guarded by writeMu.
	staged func(*change)

	// Guarded by mu.
	stream  stream
	prompts []wire.Prompt // the open requests
	shell   shell
	expiry  *time.Timer
	retired bool // it is no longer in the registry
	voice   voice
	place   *pluginpb.Place // nil until a remote session has reached its machine
	// stopCompress interrupts a summary that the user asked for; nil while there is none.
	stopCompress context.CancelFunc
}

func (m *Manager) newSession(row store.Session, options store.Options) *Session {
	s := &Session{ID: row.ID, manager: m, options: options, row: row, project: row.Project, life: m.life}
	s.ownTools = s.hostTools()
	s.app.Store(newApp(options.AppTools, nil))
	s.stream.epoch = newID()
	s.shell.client, s.shell.exports = options.Env, row.State.Exports
	s.desk = consent.NewDesk(requestListener{s})
	if row.State.Voice != "" {
		s.findKeptRecording()
	}
	s.voice.announced = s.voice.state()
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
func (s *Session) change() *change {
	c := &change{row: s.row, writes: slices.Clone(s.owed.writes)}
	for _, m := range s.owed.messages {
		c.add(m)
	}
	if s.staged != nil {
		s.staged(c)
	}
	return c
}

// commitFact is commit for something that has happened whether or not it can be stored.
func (s *Session) commitFact(c *change) error {
	err := s.commit(c)
	if err != nil {
		s.staged = nil
		// Notes still wait in the row, which has not changed.
		s.owed = change{writes: c.writes, messages: slices.DeleteFunc(c.messages, func(m transcript.Message) bool { return m.Via != "" })}
	}
	return err
}

// storeOwed is the last chance for what found no room earlier.
func (s *Session) storeOwed() {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if len(s.owed.writes)+len(s.owed.messages) > 0 {
		_ = s.commit(s.change()) // it has logged the error
	}
}

func (c *change) write(f func(*store.Tx) error) { c.writes = append(c.writes, f) }
func (c *change) then(f func())                 { c.applies = append(c.applies, f) }

func (c *change) add(m transcript.Message) {
	m.Time = store.Now()
	c.messages = append(c.messages, m)
	c.row.MessageCount++
	c.row.ActiveAt = m.Time
}

func (s *Session) commit(c *change) error {
	if s.deleted {
		return wire.Refuse(wire.NotFound, "the session has been deleted")
	}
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
	if errors.Is(err, store.ErrDuplicate) {
		return err
	} else if err != nil {
		s.manager.Log.Error("a change was not stored", "session", s.ID, "error", err)
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.row, s.owed, s.staged = c.row, change{}, nil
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
		s.expireLater()
		s.letCheckpointsCool()
	}
}

// current is the session's row as it is now.
func (s *Session) current() store.Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.row
}
