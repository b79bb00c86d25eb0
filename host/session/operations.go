package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

func (s *Session) sidebar(c *change, p wire.Sidebar, result *wire.Mutation) error {
	if p == (wire.Sidebar{}) {
		return wire.Invalid("payload", "set at least one of title, archived, hidden, pinned and unread")
	}
	if p.Title != nil {
		if len(*p.Title) > maxTitleBytes {
			return wire.Invalid("title", "longer than %d bytes; shorten it", maxTitleBytes)
		}
		s.setTitle(c, *p.Title)
	}
	state := &c.row.State
	for flag, value := range map[*bool]*bool{&state.Archived: p.Archived, &c.row.Hidden: p.Hidden, &state.Pinned: p.Pinned, &state.Unread: p.Unread} {
		if value != nil {
			*flag = *value
		}
	}
	result.Sidebar = p
	return nil
}

func (s *Session) indexOf(messageID int64) int {
	return slices.IndexFunc(s.history, func(m transcript.Message) bool { return m.ID == messageID })
}

func (s *Session) rewind(c *change, p wire.RewindPayload, result *wire.Mutation) error {
	i := s.indexOf(p.TargetMessageID)
	if i < 0 || s.history[i].Role != transcript.User {
		return wire.Invalid("target_message_id", "must be the row_id of one of the user's messages in this session")
	}
	result.NewHeadID = new(int64)
	result.RewoundCount, result.TargetMessage = new(s.cutHistory(c, i)), &wireMessages(s.history[i : i+1])[0]
	if i > 0 {
		*result.NewHeadID = s.history[i-1].ID
	}
	return nil
}

func (s *Session) reset(c *change, _ wire.None, result *wire.Mutation) error {
	result.Status, result.RewoundCount = "reset", new(s.cutHistory(c, 0))
	c.row.State.Notes = nil
	return nil
}

// cutHistory takes the messages from index i on out of the conversation, and counts them.
func (s *Session) cutHistory(c *change, i int) int {
	c.row.Generation++
	if i == len(s.history) {
		return 0
	}
	from, kept := s.history[i].ID, slices.Grow(slices.Clone(s.history[:i]), 1)
	budget := &c.row.State.Budget
	if budget.Bytes, budget.Tokens = 0, 0; budget.Through >= from {
		budget.Summary, budget.Through = "", 0
	}
	c.row.MessageCount, c.row.State.Usage.Context, c.messages = i, 0, nil
	c.write(func(tx *store.Tx) error { return tx.Rewind(s.ID, from) })
	c.then(func() { s.history = kept })
	return len(s.history) - i
}

// branch copies the conversation into a new session. Grants and jobs stay behind.
func (s *Session) branch(c *change, p wire.BranchPayload, result *wire.Mutation) error {
	end := len(s.history)
	if p.ThroughMessageID != nil {
		if end = s.indexOf(*p.ThroughMessageID) + 1; end == 0 {
			return wire.Invalid("through_message_id", "must be the row_id of a message in this session")
		}
	}
	if len(p.Title) > maxTitleBytes {
		return wire.Invalid("title", "longer than %d bytes; shorten it", maxTitleBytes)
	}
	for end < len(s.history) && s.history[end].Role == transcript.Tool {
		end++
	}
	row, options, messages := s.offspring(), s.options, slices.Clone(s.history[:end])
	options.AppTools = s.app.Load().declared
	row.Title, row.MessageCount, options.BranchedFrom = cmp.Or(p.Title, strings.TrimSpace(s.row.Title+" (branch)")), end, s.ID
	c.write(func(tx *store.Tx) error { return tx.AddSession(row, options, messages) })
	copied := s.manager.newSession(row, options)
	copied.app.Store(s.app.Load())
	c.then(func() {
		copied.shell, copied.apiKey = shell{client: s.shell.client, exports: s.shell.exports}, s.apiKey
		s.manager.sessions.add(copied).used()
	})
	result.BranchedSessionID = row.ID
	return nil
}

// offspring is the row of a new, empty session that works as this one does. It needs either lock.
func (s *Session) offspring() store.Session {
	state, now := s.row.State, store.Now()
	state.Usage, state.Budget, state.Notes = store.Usage{}, transcript.Budget{Window: state.Budget.Window}, nil
	state.TurnStarts, state.Voice, state.StrayRun = nil, "", ""
	state.Archived, state.Pinned, state.Unread = false, false, false
	return store.Session{ID: newID(), Source: s.row.Source, Project: s.row.Project, StartedAt: now, ActiveAt: now, State: state}
}

func (s *Session) switchModel(c *change, p wire.ModelPayload, result *wire.Mutation) error {
	if strings.TrimSpace(p.Model) == "" {
		return wire.Invalid("model", "must not be blank")
	}
	if p.Provider != "" && !slices.Contains(model.Providers, p.Provider) {
		return wire.Invalid("provider", "must be one of %s", strings.Join(model.Providers, ", "))
	}
	state := &c.row.State
	if p.Provider != "" {
		s.keepKeyFrom(c, p.Provider)
	}
	state.Model, state.Provider, state.Reasoning = p.Model, cmp.Or(p.Provider, state.Provider), cmp.Or(p.Reasoning, state.Reasoning)
	state.Budget = transcript.Budget{Summary: state.Budget.Summary, Through: state.Budget.Through}
	c.row.Generation++
	result.Status, result.Model = "switched", p.Model
	return nil
}

// compress holds writeMu while the model writes, so inputs wait; an interrupt ends it.
func (s *Session) compress(c *change, p wire.CompressPayload, result *wire.Mutation) error {
	keep := 0
	if p.KeepLast != nil {
		keep = *p.KeepLast
	} else if p.Partial {
		keep = 2
	}
	if keep < 0 {
		return wire.Invalid("keep_last", "must not be negative")
	}
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	s.mu.Lock()
	s.stopCompress = cancel
	s.mu.Unlock()

	summariser := agent.Agent{Conversation: conversation{s}, Budget: s.row.State.Budget}
	count, err := summariser.Compress(ctx, keep, p.Focus, p.Preview)
	switch result.Compressed = &count; {
	case err != nil && ctx.Err() != nil:
		return wire.Refuse(wire.ModelFailed, "nothing was compressed: it was interrupted")
	case err != nil:
		return wire.Refuse(wire.ModelFailed, "nothing was compressed: %s", s.manager.Secrets.Mask(err.Error()))
	case p.Preview:
		result.Status, c.row.Revision = "preview", s.row.Revision
	case count == 0:
		result.Status = "unchanged"
	default:
		result.Status, c.row.State.Budget, c.row.State.Usage.Context = "compressed", summariser.Budget, 0
	}
	return nil
}

func (s *Session) delete(c *change, _ wire.None, result *wire.Mutation) error {
	result.Status, c.messages = "deleted", nil
	c.write(func(tx *store.Tx) error { return tx.DeleteSession(s.ID) })
	c.then(func() {
		s.cutVoice(true, true)
		s.deleted, s.queue, s.history = true, nil, nil
	})
	return nil
}

// discard ends what a deleted session had outside the database, its jobs above all.
func (m *Manager) discard(s *Session) {
	s.retire()
	s.mu.Lock()
	s.stream = stream{epoch: s.stream.epoch, seq: s.stream.seq} // its viewers have been told
	s.mu.Unlock()
	m.grants.forget(s.ID)
	s.letCheckpointsCool()
	m.plugins.EndSession(m.life, s.ID)
	if err := errors.Join(os.RemoveAll(m.scratchDir(s.ID)), os.RemoveAll(m.sandbox.TempDir(s.ID)), os.RemoveAll(s.keptRecording())); err != nil {
		m.Log.Warn("a deleted session's scratch folder is left", "error", err)
	}
}
