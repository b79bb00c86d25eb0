package runs

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

// maxEventBytes bounds one run's events; beyond it the oldest are dropped.
const maxEventBytes = 32 << 20

// The statuses of a run.
const (
	queued    = "queued"
	running   = "running"
	waiting   = "waiting_for_approval"
	stopping  = "stopping"
	completed = "completed"
	failed    = "failed"
	cancelled = "cancelled"
)

// fields are an event's or a reply's keys.
type fields = map[string]any

// run is one turn as its caller sees it. It lives in memory only.
type run struct {
	id, callerSession string
	key               string
	bodyHash          [32]byte
	webUI             bool
	session           *session.Session // nil if the run was refused
	created           float64

	stopOnce sync.Once
	stopped  chan struct{}
	done     chan struct{}

	mu         sync.Mutex
	generation *int64 // nil until its turn has started
	status     string
	result     fields // of the final event
	updated    float64
	events     [][]byte // as they are sent; the last has seq
	seq, bytes int
	grown      chan struct{} // closed at the next event; nil while nobody waits
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (r *run) emit(name string, event fields) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(name, event)
}

// add needs mu.
func (r *run) add(name string, event fields) {
	r.seq, r.updated = r.seq+1, store.Now()
	line := r.encode(name, r.seq, event)
	r.events, r.bytes = append(r.events, line), r.bytes+len(line)
	for r.bytes > maxEventBytes && len(r.events) > 1 {
		r.bytes -= len(r.events[0])
		r.events[0], r.events = nil, r.events[1:]
	}
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

func (r *run) end(status string, result fields) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status, r.result = status, result
	r.add("run."+status, result)
	close(r.done)
}

// after returns the events after seq and the number of the last. more is nil if no others will come.
func (r *run) after(seq int) (events [][]byte, last int, more <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.result == nil && r.grown == nil {
		r.grown = make(chan struct{})
	}
	dropped := r.seq - len(r.events)
	if seq < dropped {
		events = append(events, r.encode("replay.truncated", dropped, fields{}))
	}
	return append(events, r.events[min(max(seq, dropped), r.seq)-dropped:]...), r.seq, r.grown
}

// encode needs mu.
func (r *run) encode(name string, seq int, event fields) []byte {
	event["event"], event["run_id"], event["timestamp"], event["seq"] = name, r.id, r.updated, seq
	encoded, _ := json.Marshal(event) // its values come from a session's event
	return slices.Concat([]byte("data: "), encoded, []byte("\n\n"))
}

// turn is the generation of the run's turn while that may be running, and otherwise nil.
func (r *run) turn() *int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.result != nil {
		return nil
	}
	return r.generation
}

// openRequests are this run's, oldest first.
func (r *run) openRequests() []wire.Prompt {
	generation := r.turn()
	if generation == nil {
		return nil
	}
	return slices.DeleteFunc(r.session.OpenRequests(), func(card wire.Prompt) bool { return card.ExecutionGeneration != *generation })
}

// interrupt names the generation, so that it cannot reach a later turn.
func (r *run) interrupt() {
	if generation := r.turn(); generation != nil {
		_, _ = r.session.Interrupt(wire.InterruptParams{ExecutionGeneration: generation}) // refused if the turn is over
	}
}

func (r *run) describe() fields {
	open := r.openRequests()
	r.mu.Lock()
	defer r.mu.Unlock()
	about := fields{"object": "hermes.run", "run_id": r.id, "status": r.status, "session_id": r.callerSession, "created_at": r.created, "updated_at": r.updated}
	if r.session != nil {
		about["stored_session_id"] = r.session.ID
	}
	switch {
	case r.result != nil:
		for _, key := range []string{"output", "usage", "runtime", "error"} {
			if value, ok := r.result[key]; ok {
				about[key] = value
			}
		}
	case isClosed(r.stopped):
		about["status"] = stopping
	case len(open) > 0:
		about["status"], about["approval"] = waiting, approvalFields(open[0])
	}
	return about
}
