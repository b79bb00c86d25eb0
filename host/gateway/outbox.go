package gateway

import "sync"

const (
	// maxEventBacklog is how far a viewer may fall behind before it is unsubscribed.
	maxEventBacklog = 4 << 20
	// maxEventCharge is the most that one event adds to that: a long prompt or
	// file comes in several events at once, before any viewer could read them.
	maxEventCharge = maxEventBacklog / 8
	// maxBacklog is where a client that reads nothing is no longer read from.
	maxBacklog = 128 << 20
)

// outbox queues a connection's frames, so that no sender waits for its socket.
type outbox struct {
	mu      sync.Mutex
	changed sync.Cond
	frames  []queuedFrame
	// bytes counts all that is unsent; offered, the events among it. A large
	// snapshot thus does not cost a viewer its subscription.
	bytes, offered int
	closed, broken bool
}

type queuedFrame struct {
	data    []byte
	offered int
}

func newOutbox() *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	return o
}

// Offer and Force make the outbox a session.Viewer.
func (o *outbox) Offer(frame []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.offered > maxEventBacklog {
		return false
	}
	o.push(queuedFrame{frame, min(len(frame), maxEventCharge)})
	return true
}

func (o *outbox) Force(frame []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.push(queuedFrame{data: frame})
}

func (o *outbox) push(frame queuedFrame) {
	if !o.closed {
		o.frames = append(o.frames, frame)
		o.bytes, o.offered = o.bytes+len(frame.data), o.offered+frame.offered
		o.changed.Broadcast()
	}
}

// drain writes frames until the outbox is closed and empty, or a write fails.
func (o *outbox) drain(write func([]byte) error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for !o.broken && (len(o.frames) > 0 || !o.closed) {
		if len(o.frames) == 0 {
			o.frames = nil
			o.changed.Wait()
			continue
		}
		frame := o.frames[0]
		o.frames[0], o.frames = queuedFrame{}, o.frames[1:]
		o.mu.Unlock()
		err := write(frame.data)
		o.mu.Lock()
		if wasFull := o.bytes > maxBacklog; wasFull || err != nil {
			o.changed.Broadcast()
		}
		o.bytes, o.offered = o.bytes-len(frame.data), o.offered-frame.offered
		o.broken = err != nil
	}
	o.closed, o.frames = true, nil
}

// waitForRoom reports whether the connection is still worth reading from.
func (o *outbox) waitForRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.bytes > maxBacklog && !o.broken {
		o.changed.Wait()
	}
	return !o.broken
}

// close takes no more frames; those that are queued are still written.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}
