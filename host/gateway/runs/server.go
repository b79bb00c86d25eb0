// Package runs serves Hermes' runs API over the host's sessions, for hermes-webui
// and for other hosts that relay their turns here. It decides nothing itself.
package runs

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxActive           = 256
	maxActivePerSession = 33 // one that runs, and as many as a session's own queue takes

	maxFinished      = 1000
	maxFinishedBytes = 64 << 20
	finishedLife     = time.Hour
)

// Server knows the runs that are going on, and the latest that are over.
type Server struct {
	sessions *session.Manager
	closing  chan struct{}
	warmth   warmth

	mu            sync.Mutex
	byID, byKey   map[string]*run
	active        []*run // oldest first
	finished      []*run // in the order they ended
	finishedBytes int
	expiry        *time.Timer
	streams       int
	quiet         chan struct{} // set by Close, and closed once no stream is open
}

func New(sessions *session.Manager) *Server {
	return &Server{sessions: sessions, closing: make(chan struct{}), byID: map[string]*run{}, byKey: map[string]*run{}}
}

// Close ends the runs that wait, and gives open streams a while to send their last events.
func (s *Server) Close(patience time.Duration) {
	close(s.closing)
	quiet := make(chan struct{})
	s.mu.Lock()
	s.quiet = quiet
	s.mu.Unlock()
	s.countStreams(0)
	select {
	case <-quiet:
	case <-time.After(patience):
	}
}

func (s *Server) countStreams(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.streams += change; s.streams == 0 && s.quiet != nil {
		close(s.quiet)
		s.quiet = nil
	}
}

// begin starts a run, or returns the one that the same request began before.
// With an error it may return a run as well, which has failed for that reason.
func (s *Server) begin(prompt session.Run, bodyHash [32]byte, webUI bool) (*run, error) {
	r := &run{
		id: "run_" + strings.ToLower(rand.Text()), key: prompt.Key, bodyHash: bodyHash, webUI: webUI,
		status: queued, created: store.Now(), stopped: make(chan struct{}), done: make(chan struct{}),
	}
	prompt.SessionID = cmp.Or(prompt.SessionID, r.id)
	r.callerSession, r.updated = prompt.SessionID, r.created
	if earlier, err := s.repeated(r); earlier != nil || err != nil {
		return earlier, err
	}
	refusal := prompt.Check()
	if refusal == nil {
		r.session, refusal = s.sessions.SessionOf(prompt)
	}
	if earlier, err := s.register(r); earlier != nil || err != nil {
		return earlier, err
	}
	if refusal != nil {
		r.end(failed, fields{"error": refusal.Error()})
		s.retire(r, false)
		return r, refusal
	}
	first := make(chan error, 1)
	go func() {
		var once sync.Once
		f := &follower{run: r, server: s}
		f.work(prompt, func(err error) { once.Do(func() { first <- err }) })
		s.retire(r, f.admission != "" || isClosed(r.stopped))
	}()
	return r, <-first
}

func (s *Server) repeated(r *run) (*run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withSameKey(r)
}

// withSameKey needs mu.
func (s *Server) withSameKey(r *run) (*run, error) {
	earlier := s.byKey[r.key]
	if earlier != nil && earlier.bodyHash != r.bodyHash {
		return nil, wire.Refuse(wire.AdmissionConflict, "this Idempotency-Key was used for another request; use a new one")
	}
	return earlier, nil
}

func (s *Server) register(r *run) (earlier *run, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier, err = s.withSameKey(r); earlier != nil || err != nil {
		return earlier, err
	}
	inSession := 0
	for _, other := range s.active {
		if other.session == r.session {
			inSession++
		}
	}
	if len(s.active) >= maxActive || inSession >= maxActivePerSession {
		return nil, wire.Refuse(wire.QueueFull, "at most %d runs can be unfinished, and %d in one session; let some end, or stop them", maxActive, maxActivePerSession)
	}
	s.active, s.byID[r.id] = append(s.active, r), r
	if r.key != "" {
		s.byKey[r.key] = r
	}
	return nil, nil
}

// ahead closes when the oldest run that r must wait for is over. It is nil if there is none.
func (s *Server) ahead(r *run) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.active[:slices.Index(s.active, r)] {
		if other.session == r.session && !isClosed(other.done) {
			return other.done
		}
	}
	return nil
}

func (s *Server) find(id string) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// retire takes a run that has ended, and so no longer changes. The key of one that was refused can be tried again.
func (s *Server) retire(r *run, keySpent bool) {
	s.mu.Lock()
	s.active = slices.DeleteFunc(s.active, func(other *run) bool { return other == r })
	s.finished, s.finishedBytes = append(s.finished, r), s.finishedBytes+r.bytes
	if !keySpent {
		delete(s.byKey, r.key)
	}
	s.mu.Unlock()
	s.forgetOld()
}

func (s *Server) forgetOld() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
	for len(s.finished) > 0 {
		oldest := s.finished[0]
		left := finishedLife - time.Duration((store.Now()-oldest.updated)*float64(time.Second))
		if left > 0 && len(s.finished) <= maxFinished && s.finishedBytes <= maxFinishedBytes {
			s.expiry = time.AfterFunc(left, s.forgetOld)
			return
		}
		delete(s.byID, oldest.id)
		if s.byKey[oldest.key] == oldest {
			delete(s.byKey, oldest.key)
		}
		s.finished[0], s.finished, s.finishedBytes = nil, s.finished[1:], s.finishedBytes-oldest.bytes
	}
}
