package session

import (
	"encoding/json"
	"errors"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

// edit adds an operation to a change, and fills in its result. It runs under writeMu.
type edit func(*Session, *change, *wire.Mutation) error

type operation struct {
	// idle operations need an expected generation, and a session with nothing running or queued.
	idle   bool
	decode func(json.RawMessage) (edit, error)
}

func operationOf[P any](idle bool, apply func(*Session, *change, P, *wire.Mutation) error) operation {
	return operation{idle, func(raw json.RawMessage) (edit, error) {
		payload, err := decodePayload[P](raw)
		return func(s *Session, c *change, result *wire.Mutation) error { return apply(s, c, payload, result) }, err
	}}
}

func decodePayload[P any](raw json.RawMessage) (payload P, err error) {
	object, err := wire.Object(raw)
	if err != nil {
		return payload, wire.Invalid("payload", "must be an object")
	}
	return wire.Decode[P](object)
}

func operations() map[string]operation {
	return map[string]operation{
		"sidebar": operationOf(false, (*Session).sidebar),
		"rename": operationOf(false, func(s *Session, c *change, p wire.RenamePayload, result *wire.Mutation) error {
			return s.sidebar(c, wire.Sidebar{Title: &p.Title}, result)
		}),
		"archive": operationOf(false, func(s *Session, c *change, p wire.ArchivePayload, result *wire.Mutation) error {
			return s.sidebar(c, wire.Sidebar{Archived: &p.Archived}, result)
		}),
		"rewind":   operationOf(true, (*Session).rewind),
		"reset":    operationOf(true, (*Session).reset),
		"branch":   operationOf(true, (*Session).branch),
		"model":    operationOf(true, (*Session).switchModel),
		"compress": operationOf(true, (*Session).compress),
		"delete":   operationOf(true, (*Session).delete),
	}
}

// Mutate applies an operation once, however often it is asked for.
func (m *Manager) Mutate(p wire.MutateParams) (wire.Mutation, error) {
	if p.RequestID == "" || len(p.RequestID) > maxIDBytes {
		return wire.Mutation{}, wire.Invalid("request_id", "must have from 1 to %d bytes", maxIDBytes)
	}
	record := store.Mutation{RequestID: p.RequestID, RequestHash: hashOf(p)}
	result, err := m.mutate(p, record)
	if err == nil {
		return result, nil
	}
	// A repeat always fails, if only on the revision; the first one's result is its answer.
	earlier, lookupErr := m.store.Mutation(p.SessionID, p.RequestID)
	switch {
	case errors.Is(lookupErr, store.ErrNotFound):
		return result, err
	case lookupErr == nil && earlier.RequestHash != record.RequestHash:
		return result, wire.Refuse(wire.AdmissionConflict, "this request_id was used for another change; use a new one")
	}
	return earlier.Result, lookupErr
}

func (m *Manager) mutate(p wire.MutateParams, record store.Mutation) (wire.Mutation, error) {
	if p.Operation == "import" {
		return m.importSessions(p, record)
	}
	if operations()[p.Operation].idle && p.ExpectedGeneration == nil {
		return wire.Mutation{}, wire.Invalid("expected_generation", "required for %s", p.Operation)
	}
	s, err := m.Get(p.SessionID)
	if err != nil {
		return wire.Mutation{}, err
	}
	return s.apply(p.Operation, p.Payload, &record, func() error {
		if p.ExpectedRevision != s.row.Revision {
			return wire.Refuse(wire.RevisionConflict, "the session is at revision %d, not %d; look at it again", s.row.Revision, p.ExpectedRevision)
		}
		if generation := p.ExpectedGeneration; generation != nil && *generation != s.row.Generation {
			return wire.Refuse(wire.StaleGeneration, "the session is at generation %d, not %d", s.row.Generation, *generation)
		}
		return nil
	})
}

// Edit applies an operation to the session as it is now, as a slash command does.
func (s *Session) Edit(name string, payload any) (wire.Mutation, error) {
	encoded, err := json.Marshal(payload)
	if err != nil {
		return wire.Mutation{}, err
	}
	return s.apply(name, encoded, nil, func() error { return nil })
}

// apply stores record, unless it is nil, in the same commit as the operation.
func (s *Session) apply(name string, payload json.RawMessage, record *store.Mutation, expected func() error) (wire.Mutation, error) {
	result, op := wire.Mutation{SessionID: s.ID, Operation: name}, operations()[name]
	edit, err := op.decode(payload)
	if err != nil {
		return result, err
	}
	err = s.update(func(c *change) error {
		if err := expected(); err != nil {
			return err
		}
		if op.idle {
			if err := s.mustBeIdle(name == "delete"); err != nil {
				return err
			}
		}
		c.row.Revision++
		if err := edit(s, c, &result); err != nil {
			return err
		}
		result.Revision, result.ExecutionGeneration = c.row.Revision, c.row.Generation
		if record != nil {
			record.Result = result
			c.write(func(tx *store.Tx) error { return tx.AddMutation(*record) })
		}
		c.then(func() {
			s.emit(wire.SessionUpdated.Type, result)
			s.announceState()
		})
		return nil
	})
	if err == nil && name == "delete" {
		s.manager.discard(s)
	}
	return result, err
}

// mustBeIdle needs writeMu, and loads the history.
func (s *Session) mustBeIdle(orLost bool) error {
	switch {
	case len(s.queue) == 0:
	case s.queue[0].Status != store.Unknown:
		return wire.Refuse(wire.SessionBusy, "a turn is running; wait for it, or interrupt it")
	case !orLost:
		return wire.Refuse(wire.UnknownExecution, "a turn was lost in a crash; call prompt.resolve_unknown first")
	}
	return s.loadHistory()
}
