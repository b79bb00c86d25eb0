package session

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	runSource       = "api_server"
	newInstructions = "These instructions from the app replace its earlier ones:\n"
)

// Run is a prompt from a caller that keeps the conversation itself.
type Run struct {
	// SessionID is the caller's own name for the conversation.
	SessionID string
	// Key, if set, lets this prompt run only once.
	Key          string
	Input        transcript.Message
	Instructions string
	// Model counts only if it names one of the settings' [models].
	Model string
	// History is what came before, as the caller has it; nil leaves the stored one as it is.
	History []transcript.Message
}

// SessionOf returns the session that stands for the caller's, and makes it the first time.
func (m *Manager) SessionOf(run Run) (*Session, error) {
	if len(run.SessionID) > maxIDBytes {
		return nil, wire.Invalid("session_id", "longer than %d bytes; shorten it", maxIDBytes)
	}
	requestID := runSource + ":" + run.SessionID
	m.runsMu.Lock()
	defer m.runsMu.Unlock()
	if row, err := m.store.SessionByRequest(requestID); err == nil {
		return m.Get(row.ID)
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if _, err := m.projectFolder(m.Config.Server.RunsDir); err != nil {
		return nil, wire.Invalid("server.runs_dir", "%v; name a folder that exists", err)
	}
	row, options, err := m.describeNew(wire.CreateParams{Source: runSource, Local: true, Cwd: m.Config.Server.RunsDir, Instructions: run.Instructions})
	if err != nil {
		return nil, err
	}
	row.RequestID = requestID
	// One id on both sides is easier to follow, but a caller never takes over another client's session.
	plain, _ := regexp.MatchString(`^\w[\w-]{0,127}$`, run.SessionID)
	if _, err := m.store.Session(run.SessionID); plain && errors.Is(err, store.ErrNotFound) {
		row.ID = run.SessionID
	}
	if err := m.store.Write(func(tx *store.Tx) error { return tx.CreateSession(row, options) }); err != nil {
		return nil, err
	}
	return m.Get(row.ID)
}

// Check refuses a run that is beyond what a prompt may be.
func (run Run) Check() error {
	switch {
	case len(run.Input.Content) > maxInputBytes:
		return wire.Invalid("input", "larger than %d MiB; put it in a file and name that", maxInputBytes>>20)
	case len(run.Instructions) > maxInputBytes:
		return wire.Invalid("instructions", "larger than %d MiB; shorten them", maxInputBytes>>20)
	case len(run.Key) > maxIDBytes:
		return wire.Invalid("Idempotency-Key", "longer than %d bytes; shorten it", maxIDBytes)
	case len(run.Input.Images) > maxAttachments:
		return wire.Invalid("input", "more than %d pictures; send fewer", maxAttachments)
	case slices.ContainsFunc(run.Input.Images, isUnusable):
		return wire.Invalid("input", "a picture must be PNG, JPEG, GIF or WebP, and at most 3.75 MB; convert it or scale it down")
	}
	return nil
}

func isUnusable(picture transcript.Image) bool {
	return len(picture.Data) > maxPictureBytes || !slices.Contains(transcript.ImageTypes, picture.MIME)
}

// StartRun adopts the caller's history and starts the turn, in one commit, and returns the session's usage before it.
// It refuses with SessionBusy rather than queue: the history can only be replaced between turns, and
// a run that waited in the stored queue would start after a restart with nobody to see it.
func (s *Session) StartRun(run Run) (receipt wire.Receipt, before store.Usage, err error) {
	if err := s.passLostTurn(); err != nil {
		return receipt, before, err
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := s.mustBeIdle(false); err != nil {
		return receipt, before, err
	}
	if run.Key != "" {
		if _, err := s.manager.store.InputByClientID(s.ID, run.Key); !errors.Is(err, store.ErrNotFound) {
			return receipt, before, cmp.Or[error](err, wire.Refuse(wire.AdmissionConflict, "a run with this Idempotency-Key was started before, and is no longer known; it is not run again"))
		}
	}

	c, history := s.change(), s.history
	if run.History != nil {
		history = s.adoptHistory(c, run.History)
	}
	s.chooseModel(&c.row.State, run.Model)
	in := &store.Input{ID: newID(), SessionID: s.ID, Status: store.Queued, Body: store.InputBody{
		Text: run.Input.Content, Images: run.Input.Images, Context: s.changedInstructions(history, run.Instructions), NoQuestions: true,
	}}
	in.InputID = cmp.Or(run.Key, in.ID)
	c.write(func(tx *store.Tx) error { return tx.AddInput(in) })
	c.then(func() { s.queue = append(s.queue, *in) })
	before = s.row.State.Usage
	if err := s.commitAndStart(c, in); err != nil {
		return receipt, before, err
	}
	return s.receipt(s.queue[0]), before, nil
}

// passLostTurn resolves a turn that a crash took, which a caller of runs has no way to do.
func (s *Session) passLostTurn() (err error) {
	s.mu.Lock()
	queue := slices.Clone(s.queue)
	s.mu.Unlock()
	if len(queue) > 0 && queue[0].Status == store.Unknown {
		_, err = s.ResolveUnknown(wire.ResolveParams{InputRef: wire.InputRef{AdmissionID: queue[0].ID}, ExecutionGeneration: queue[0].Generation})
	}
	return err
}

// chooseModel takes any other name for the default, since callers offer their own lists of models.
func (s *Session) chooseModel(state *store.State, name string) {
	named := s.manager.Config.Models
	if _, ok := named[name]; !ok {
		if _, ok := named[state.Model]; !ok {
			return
		}
		name = ""
	}
	if name != state.Model {
		state.Model = name
		state.Budget.Window, state.Budget.Bytes, state.Budget.Tokens = 0, 0, 0
	}
}

// changedInstructions is what the model must be told because the system prompt, which is fixed, no longer holds.
func (s *Session) changedInstructions(history []transcript.Message, instructions string) string {
	if instructions = strings.TrimSpace(instructions); instructions == "" {
		return ""
	}
	told := strings.Contains(s.options.SystemPrompt, instructions)
	for _, m := range history {
		if latest, ok := strings.CutPrefix(m.Context, newInstructions); ok {
			told = latest == instructions && (m.ID == 0 || m.ID > s.row.State.Budget.Through)
		}
	}
	if told {
		return ""
	}
	return newInstructions + instructions
}
