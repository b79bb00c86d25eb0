package session

import (
	"encoding/json"
	"slices"

	"github.com/sidecar/sidecar/sdk/wire"
)

// Viewer receives a session's events. Neither method may block.
type Viewer interface {
	// Offer queues a frame, or reports that the viewer is too far behind.
	Offer(frame []byte) bool
	// Force queues a frame however far behind the viewer is.
	Force(frame []byte)
}

// stream numbers a session's events and hands them to its viewers.
type stream struct {
	epoch         string
	seq           int64
	subscriptions []*subscription
	// recent holds the latest frames, the last of which has seq.
	recent      [][]byte
	recentBytes int
}

type subscription struct {
	id     string
	viewer Viewer
	// held keeps events back until the viewer has its snapshot; nil afterwards.
	held [][]byte
}

// Subscribe takes a snapshot and gives the viewer exactly the events after it.
// They start to flow when flow is called, which the caller does once it has
// sent the snapshot.
func (s *Session) Subscribe(viewer Viewer, withMessages bool) (snapshot wire.Snapshot, flow func(), err error) {
	s.Tools() // so that the snapshot leaves out those that cannot work here
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.keepCheckpointsWarm()
	if withMessages {
		if err := s.loadHistory(); err != nil {
			return snapshot, nil, err
		}
	}
	s.mu.Lock()
	sub := s.stream.find(viewer)
	if sub == nil {
		sub = &subscription{id: newID(), viewer: viewer}
		s.stream.subscriptions = append(s.stream.subscriptions, sub)
	}
	sub.held = [][]byte{}
	snapshot = s.snapshot(sub.id)
	if s.needsKey() {
		s.askForKey()
	}
	s.mu.Unlock()

	if withMessages {
		snapshot.Messages = wireMessages(s.history)
	}
	return snapshot, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, frame := range sub.held {
			viewer.Force(frame)
		}
		sub.held = nil
	}, nil
}

// ErrNotWatching refuses what only a viewer may do.
var ErrNotWatching = wire.Refuse(wire.PermissionDenied, "this connection is not subscribed to the session; call session.resume first")

// Watches reports whether the viewer is subscribed.
func (s *Session) Watches(viewer Viewer) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream.find(viewer) != nil
}

// Unsubscribe ends the viewer's subscription if it has this id; an empty id matches any.
func (s *Session) Unsubscribe(viewer Viewer, id string) bool {
	s.mu.Lock()
	sub := s.stream.find(viewer)
	found := sub != nil && (id == "" || sub.id == id)
	if found {
		s.stream.subscriptions = slices.DeleteFunc(s.stream.subscriptions, func(each *subscription) bool { return each == sub })
		s.stopUnwatchedVoice()
	}
	s.mu.Unlock()

	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.shrink()
	return found
}

func (st *stream) find(viewer Viewer) *subscription {
	for _, sub := range st.subscriptions {
		if sub.viewer == viewer {
			return sub
		}
	}
	return nil
}

// Emit announces an event to the session's viewers.
func (s *Session) Emit(eventType string, payload any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emit(eventType, payload)
}

// emit needs mu.
func (s *Session) emit(eventType string, payload any) {
	event := wire.Notification[any]{Type: eventType, Payload: payload}
	if s.turn != nil {
		event.AuthorityEpoch, event.ExecutionGeneration, event.AdmissionID = s.manager.Epoch, s.turn.input.Generation, s.turn.input.ID
	}
	s.publish(event)
	if s.task != nil {
		s.task.observe(eventType, payload)
	}
}

// publish needs mu. A viewer that cannot keep up is dropped and told, so that it slows nobody.
func (s *Session) publish(event wire.Notification[any]) {
	st := &s.stream
	st.seq++
	event.SessionID, event.Seq, event.ReplayEpoch = s.ID, st.seq, st.epoch
	frame := EventFrame(event)
	st.remember(frame)
	before := len(st.subscriptions)
	st.subscriptions = slices.DeleteFunc(st.subscriptions, func(sub *subscription) bool {
		if sub.held != nil {
			sub.held = append(sub.held, frame)
		} else if !sub.viewer.Offer(frame) {
			gap := wire.ReplayGap{ReplayEpoch: st.epoch, LatestSeq: st.seq}
			sub.viewer.Force(EventFrame(wire.Notification[any]{Type: wire.SessionReplayGap.Type, SessionID: s.ID, Payload: gap}))
			return true
		}
		return false
	})
	if len(st.subscriptions) < before {
		s.stopUnwatchedVoice()
	}
}

// EventFrame encodes an event once, for all its viewers.
func EventFrame(event wire.Notification[any]) []byte {
	frame, err := json.Marshal(struct {
		JSONRPC string                 `json:"jsonrpc"`
		Method  string                 `json:"method"`
		Params  wire.Notification[any] `json:"params"`
	}{"2.0", "event", event})
	if err != nil {
		panic(err) // payloads are wire types, and their raw JSON has been validated
	}
	return frame
}
