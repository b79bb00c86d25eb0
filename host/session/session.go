package session

import (
	"context"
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
// commit, and mu never across anything slower than renaming a file. The desk's
// lock and a task's are taken before mu, the registry's after it.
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
	// stopCompress interrupts the latest summary that the user asked for; nil before the first.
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

// LastInput returns the message that began the latest turn, if there is one.
func (s *Session) LastInput() (*transcript.Message, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	err := s.loadHistory()
	if i := transcript.LastTurn(s.history); i >= 0 {
		return new(s.history[i]), nil
	}
	return nil, err
}
