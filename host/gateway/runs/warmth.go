package runs

import (
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/session"
)

const warmthLife = 10 * time.Minute

// warmth keeps a viewer on the latest run's session. A caller has none between
// runs, and each would load the history and scan the whole project again.
type warmth struct {
	mu     sync.Mutex
	parked *parked
}

// parked is a viewer that does not look.
type parked struct {
	session *session.Session
	timer   *time.Timer
}

func (*parked) Offer([]byte) bool { return true }
func (*parked) Force([]byte)      {}

func (w *warmth) keep(s *session.Session) {
	if w.prolong(s) {
		return
	}
	viewer := &parked{session: s}
	_, flow, _ := s.Subscribe(viewer, false) // only loading messages can fail
	flow()
	viewer.timer = time.AfterFunc(warmthLife, func() { s.Unsubscribe(viewer, "") })
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.parked != nil {
		w.parked.timer.Reset(0)
	}
	w.parked = viewer
}

func (w *warmth) prolong(s *session.Session) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.parked == nil || w.parked.session != s || !w.parked.timer.Stop() {
		return false
	}
	w.parked.timer.Reset(warmthLife)
	return true
}
