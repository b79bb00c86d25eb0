package session

import (
	"errors"
	"slices"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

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

func (c *change) write(f func(*store.Tx) error) { c.writes = append(c.writes, f) }
func (c *change) then(f func())                 { c.applies = append(c.applies, f) }

func (c *change) add(m transcript.Message) {
	m.Time = store.Now()
	c.messages = append(c.messages, m)
	c.row.MessageCount++
	c.row.ActiveAt = m.Time
}

func (c *change) save(tx *store.Tx) error {
	for _, write := range c.writes {
		if err := write(tx); err != nil {
			return err
		}
	}
	for i := range c.messages {
		if err := tx.AddMessage(c.row.ID, &c.messages[i]); err != nil {
			return err
		}
	}
	return tx.SaveSession(c.row)
}

func (s *Session) commit(c *change) error {
	if s.deleted {
		return wire.Refuse(wire.NotFound, "the session has been deleted")
	}
	err := s.manager.store.Write(c.save)
	if errors.Is(err, store.ErrDuplicate) { // a repeat, which the caller answers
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

// owes needs writeMu.
func (s *Session) owes() bool { return len(s.owed.writes)+len(s.owed.messages) > 0 }

// storeOwed is the last chance for what found no room earlier.
func (s *Session) storeOwed() {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.owes() {
		_ = s.commit(s.change()) // it has logged the error
	}
}

// leaveOwedTo is for a subagent that has ended, and so makes no next commit.
func (s *Session) leaveOwedTo(parent *Session) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.owes() {
		parent.writeMu.Lock()
		defer parent.writeMu.Unlock()
		parent.owed.write(s.change().save)
		s.owed = change{}
	}
}
