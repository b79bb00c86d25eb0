package session

import (
	"context"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Notes are messages that begin no turn. They wait, stored, for the model's
// next step, because nothing may come between a call and its result.

const (
	maxNotes      = 64
	maxSteerBytes = 64 << 10
)

func isSteering(note store.Note) bool { return note.Via == transcript.Steer }

func (c *change) addNote(text, via string) error {
	if len(c.row.State.Notes) >= maxNotes {
		return wire.Refuse(wire.QueueFull, "%d messages are waiting for the model's next step; wait, or interrupt the turn", maxNotes)
	}
	c.row.State.Notes = append(slices.Clip(c.row.State.Notes), store.Note{Text: text, Via: via})
	return nil
}

func (s *Session) deliverNotes(c *change) {
	for _, note := range c.row.State.Notes {
		c.add(transcript.Message{Role: transcript.User, Content: note.Text, Via: note.Via})
		c.then(func() { s.emit(wire.MessageNote.Type, wire.Note{Text: note.Text, Via: note.Via}) })
	}
	c.row.State.Notes = nil
}

// AddNote tells the model something at its next step, in this turn or a later one.
func (s *Session) AddNote(text string) error {
	return s.update(func(c *change) error { return c.addNote("[Notice from sidecar] "+text, transcript.Host) })
}

// Steer adds the user's words to the running turn.
func (s *Session) Steer(p wire.SteerParams) (wire.Steered, error) { return s.steer(p, false) }

// Redirect also cuts short the reply that the model is writing. A running call goes on.
func (s *Session) Redirect(p wire.SteerParams) (wire.Steered, error) { return s.steer(p, true) }

func (s *Session) steer(p wire.SteerParams, redirect bool) (wire.Steered, error) {
	if strings.TrimSpace(p.Text) == "" || len(p.Text) > maxSteerBytes {
		return wire.Steered{}, wire.Invalid("text", "must not be blank, or longer than %d KiB; submit a long text as a prompt", maxSteerBytes>>10)
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	result := wire.Steered{Status: "queued", Text: p.Text, ExecutionGeneration: s.row.Generation, AuthorityEpoch: s.manager.Epoch}
	if !s.runs(p.ExecutionGeneration) {
		return result, wire.Refuse(wire.StaleGeneration, "that turn is not running; use prompt.submit")
	}
	if s.turn.concluded || s.turn.interrupts.SinceStart().Err() != nil {
		result.Status = "rejected"
		return result, nil
	}
	c := s.change()
	if err := c.addNote(p.Text, transcript.Steer); err != nil {
		return result, err
	}
	if redirect {
		result.Status = "redirected"
		c.then(func() { s.turn.endStep(agent.ErrRedirected) })
	}
	return result, s.commit(c)
}

// endStep needs the session's mu.
func (t *turn) endStep(cause error) {
	if t.redirect != nil {
		t.redirect(cause)
	}
}

func (s conversation) BeginStep(ctx context.Context) (context.Context, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.mu.Lock()
	s.turn.endStep(nil)
	ctx, s.turn.redirect = context.WithCancelCause(ctx)
	s.mu.Unlock()
	if len(s.row.State.Notes) == 0 {
		return ctx, nil
	}
	c := s.change()
	s.deliverNotes(c)
	return ctx, s.commit(c)
}

func (s conversation) Conclude() bool {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.turn.concluded = !slices.ContainsFunc(s.row.State.Notes, isSteering)
	return s.turn.concluded
}
