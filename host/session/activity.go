package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

const settleAfter = time.Second

// ErrDraining refuses work while the host stops.
var ErrDraining = wire.Refuse(wire.RuntimeDraining, "the host is stopping; connect again once it has been started")

// activity counts the clients and turns that keep the host in use.
type activity struct {
	turns sync.WaitGroup

	mu       sync.Mutex
	holds    int
	running  int  // turns
	used     bool // there has been a hold
	draining bool
	settle   *time.Timer
	changed  chan struct{} // closed at the next change; nil while nobody waits
}

// Hold keeps the host from counting as idle until release is called.
func (m *Manager) Hold() (release func(), err error) { return m.activity.hold(false) }

// Draining reports whether the host has begun to stop.
func (m *Manager) Draining() bool {
	m.activity.mu.Lock()
	defer m.activity.mu.Unlock()
	return m.activity.draining
}

func (a *activity) hold(isTurn bool) (release func(), err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.draining {
		return nil, ErrDraining
	}
	a.add(1)
	if isTurn {
		a.turns.Add(1)
		a.countTurn(1)
	}
	return func() {
		a.touch(-1)
		if isTurn {
			a.mu.Lock()
			a.countTurn(-1)
			a.mu.Unlock()
			a.turns.Done()
		}
	}, nil
}

// countTurn has the memory that turns used given back once none has run for a while. It needs mu.
func (a *activity) countTurn(change int) {
	if a.settle != nil {
		a.settle.Stop()
	}
	if a.running += change; a.running == 0 {
		a.settle = time.AfterFunc(settleAfter, self.Settle)
	}
}

func (a *activity) touch(holds int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(holds)
}

func (a *activity) add(holds int) {
	a.holds, a.used = a.holds+holds, true
	if a.changed != nil {
		close(a.changed)
		a.changed = nil
	}
}

func (a *activity) drain() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.draining = true
}

// DrainWhenIdle returns once no client, turn or job is left, or when ctx ends.
// After the former, the host takes no more work. It waits up to patience for
// its first client, and as long between looks at running jobs.
func (m *Manager) DrainWhenIdle(ctx context.Context, patience time.Duration) {
	a, hasJobs := &m.activity, false
	for ctx.Err() == nil {
		changed := make(chan struct{})
		var lingered <-chan time.Time
		a.mu.Lock()
		if a.changed = changed; a.holds == 0 && a.used && !hasJobs {
			lingered = time.After(0)
		} else if a.holds == 0 {
			lingered = time.After(patience)
		}
		a.mu.Unlock()

		select {
		case <-ctx.Done():
		case <-changed:
			hasJobs = false
		case <-lingered:
			hasJobs = slices.ContainsFunc(m.plugins.Jobs(ctx, ""), (*pluginpb.Job).GetRunning)
			a.mu.Lock()
			idle := !hasJobs && a.changed == changed
			a.draining = a.draining || idle
			a.mu.Unlock()
			if idle {
				return
			}
		}
	}
}
