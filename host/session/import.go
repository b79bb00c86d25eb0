package session

import (
	"cmp"
	"errors"
	"slices"

	"github.com/sidecar/sidecar/host/export"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxImportedSessions = 500

type importedSession struct {
	row      store.Session
	options  store.Options
	messages []transcript.Message
}

// importSessions adds every session of the payload that is new, or none.
func (m *Manager) importSessions(p wire.MutateParams, record store.Mutation) (wire.Mutation, error) {
	result := wire.Mutation{SessionID: p.SessionID, Operation: p.Operation, OK: true, Detached: new(0), Errors: []string{}}
	sessions, err := m.readImport(p)
	if err != nil {
		return result, err
	}
	existing, err := m.store.Session(p.SessionID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return result, err
	}
	// Whoever imports a file again cannot know how far its session has come, so 0 always passes.
	if result.Revision = existing.Revision; p.ExpectedRevision != 0 && p.ExpectedRevision != existing.Revision {
		return result, wire.Refuse(wire.RevisionConflict, "expected_revision must be 0 for an import")
	}
	if _, err := m.store.Mutation(p.SessionID, p.RequestID); err == nil {
		return result, store.ErrDuplicate
	}
	err = m.store.Write(func(tx *store.Tx) error {
		result.ImportedIDs, result.SkippedIDs = []string{}, []string{}
		for _, s := range sessions {
			if err := tx.AddSession(s.row, s.options, s.messages); errors.Is(err, store.ErrDuplicate) {
				result.SkippedIDs = append(result.SkippedIDs, s.row.ID)
			} else if err != nil {
				return err
			} else {
				result.ImportedIDs = append(result.ImportedIDs, s.row.ID)
			}
		}
		result.Imported, result.Skipped = new(len(result.ImportedIDs)), new(len(result.SkippedIDs))
		record.Result = result
		return tx.AddMutation(record)
	})
	return result, err
}

func (m *Manager) readImport(p wire.MutateParams) (sessions []importedSession, err error) {
	payload, err := decodePayload[wire.ImportPayload](p.Payload)
	if err != nil {
		return nil, err
	}
	if count := len(payload.Sessions); count == 0 || count > maxImportedSessions {
		return nil, wire.Invalid("sessions", "give from 1 to %d at a time", maxImportedSessions)
	}
	for i, raw := range payload.Sessions {
		document, messages, err := export.Read(raw)
		if err != nil {
			return nil, wire.Invalid("sessions", "nothing was imported; number %d: %v", i+1, err)
		}
		s, err := m.adopt(document, messages)
		if err != nil {
			return nil, err
		}
		sessions = append(sessions, s)
	}
	if sessions[0].row.ID != p.SessionID {
		return nil, wire.Invalid("session_id", "must be the id of the first session in the payload")
	}
	return sessions, nil
}

// adopt gives an imported session this host's model and approval mode: a file brings no rights along.
func (m *Manager) adopt(d export.Document, messages []transcript.Message) (s importedSession, err error) {
	create := wire.CreateParams{Title: d.Title}
	if len(d.Title) > maxTitleBytes {
		create.Title = titleOf(d.Title)
	}
	if slices.Contains(wire.FieldOf[wire.CreateParams]("source").Enum, d.Source) {
		create.Source = d.Source
	}
	if d.Format > 0 && d.Cwd == "" {
		create.NoProject, create.SystemPrompt = true, d.SystemPrompt
	} else if _, err := m.projectFolder(d.Cwd); err == nil {
		if create.Cwd = d.Cwd; d.Format > 0 { // another program's prompt is about other tools
			create.SystemPrompt = d.SystemPrompt
		}
	}
	if s.row, s.options, err = m.describeNew(create); err != nil {
		return s, err
	}
	s.messages, s.options.Toolsets = messages, d.Toolsets
	if !create.NoProject { // the exported prompt holds this machine's folder and notes, which are not for a remote gateway
		s.options.ClientPrompt = ""
	}
	if d.ParentSessionID != nil {
		s.options.BranchedFrom = *d.ParentSessionID
	}
	row := &s.row
	row.ID, row.StartedAt, row.State.Archived = d.ID, cmp.Or(d.StartedAt, row.StartedAt), bool(d.Archived)
	row.State.Usage = store.Usage{Input: d.InputTokens, Output: d.OutputTokens}
	for _, message := range messages {
		if !message.Inactive {
			row.MessageCount++
		}
	}
	return s, nil
}
