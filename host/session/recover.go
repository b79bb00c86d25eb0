package session

import (
	"slices"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/relay"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
)

// recover goes on where the last host stopped: what it had started becomes
// unknown, and queues that nothing unknown holds up run.
func (m *Manager) recover(unfinished []string) error {
	for _, id := range unfinished {
		s, err := m.Get(id)
		if err == nil {
			err = s.recover()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) recover() error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	defer s.advance()
	if id := s.row.State.StrayRun; id != "" && s.manager.Config.Relay.URL != "" {
		go s.stopStray(relay.Run{Gateway: s.manager.relayGateway(), ID: id})
	}
	queue, c := slices.Clone(s.queue), s.change()
	for i := range queue {
		if lost := &queue[i]; lost.Status == store.Started {
			lost.Status = store.Unknown
			if s.row.OwnerID != "" { // the user resolves the parent's turn, and never hears of this one
				lost.Status, lost.Outcome = store.Terminal, interrupted
			}
			c.write(func(tx *store.Tx) error { return tx.SaveInput(*lost) })
		}
	}
	if len(c.writes) == 0 {
		return nil
	}
	s.manager.Log.Warn("a turn was lost when the last host stopped", "session", s.ID)
	if err := s.loadHistory(); err != nil {
		return err
	}
	for _, call := range transcript.Unanswered(s.history) {
		c.add(transcript.Result(call, invoke.Unknown))
	}
	c.write(func(tx *store.Tx) error { return tx.LoseCalls(s.ID) })
	c.then(func() { s.queue = slices.DeleteFunc(slices.Clone(queue), isOver) })
	return s.commit(c)
}
