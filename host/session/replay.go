package session

import (
	"bytes"
	"encoding/json"

	"github.com/sidecar/sidecar/sdk/wire"
)

const maxReplayBytes = 1 << 20

func (st *stream) remember(frame []byte) {
	st.recent, st.recentBytes = append(st.recent, frame), st.recentBytes+len(frame)
	for st.recentBytes > maxReplayBytes {
		st.recentBytes -= len(st.recent[0])
		st.recent[0], st.recent = nil, st.recent[1:]
	}
}

// EventsSince returns all the events after a sequence number, or none.
func (s *Session) EventsSince(p wire.EventsParams) (wire.Replay, error) {
	if min(p.LastSequence, p.LastSeen) < 0 {
		return wire.Replay{}, wire.Invalid("last_sequence", "must not be negative")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	st := &s.stream
	replay := wire.Replay{Events: []json.RawMessage{}, LatestSeq: st.seq, LastSequence: st.seq, Epoch: st.epoch, ReplayEpoch: st.epoch}
	missed := int(st.seq - max(p.LastSequence, p.LastSeen))
	if p.ReplayEpoch != st.epoch || missed < 0 || missed > len(st.recent) {
		replay.Truncated, replay.SnapshotRequired = true, true
		return replay, nil
	}
	for _, frame := range st.recent[len(st.recent)-missed:] {
		_, params, _ := bytes.Cut(frame, []byte(`"params":`)) // the frame's last key
		replay.Events = append(replay.Events, params[:len(params)-1])
	}
	replay.Count = missed
	return replay, nil
}
