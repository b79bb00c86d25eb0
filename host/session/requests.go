package session

import (
	"errors"
	"slices"
	"time"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxAnswerBytes = 48 << 10

// requestListener mirrors the desk into the stream, so that a snapshot's open
// requests agree with its place among the events.
type requestListener struct{ *Session }

func (s requestListener) Opened(card wire.Prompt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	card.ExecutionGeneration = s.row.Generation
	s.prompts = append(s.prompts, card)
	s.emit(card.Kind+".request", card)
}

func (s requestListener) Settled(settled wire.Settled) {
	s.mu.Lock()
	defer s.mu.Unlock()
	settled.ExecutionGeneration = s.row.Generation
	i := slices.IndexFunc(s.prompts, func(card wire.Prompt) bool { return card.PromptID == settled.PromptID })
	kind := s.prompts[i].Kind
	s.prompts = slices.Delete(s.prompts, i, i+1)
	s.emit(kind+".settled", settled)
}

func (s requestListener) Grant(choice string, granted []policy.Grant) error {
	if choice == wire.Always {
		return s.manager.grants.add("", granted)
	}
	return s.manager.grants.add(s.ID, granted)
}

// OpenRequests lists the approvals that wait for an answer, oldest first.
func (s *Session) OpenRequests() []wire.Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(append([]wire.Prompt{}, s.prompts...), func(card wire.Prompt) bool { return card.Kind != wire.KindApproval })
}

// Respond answers a request in the name of a client.
func (s *Session) Respond(p wire.RespondParams, client string) (wire.Resolution, error) {
	if len(p.Message) > maxAnswerBytes {
		return wire.Resolution{}, wire.Invalid("message", "longer than %d KiB; shorten it", maxAnswerBytes>>10)
	}
	if cards := s.mirror.Load(); cards != nil {
		if resolution, handled, err := cards.respond(p, client); handled {
			return resolution, err
		}
	}
	return s.answer(p.PromptID, p.ExecutionGeneration, consent.Answer{Choice: p.Choice, Message: p.Message, Client: client})
}

func (s *Session) answer(id string, generation *int64, answer consent.Answer) (wire.Resolution, error) {
	s.mu.Lock()
	current := s.runs(generation)
	s.mu.Unlock()
	if !current {
		return wire.Resolution{}, wire.Refuse(wire.StaleGeneration, "the turn that asked is over; nothing was answered")
	}
	return s.desk.Answer(id, answer)
}

// runs reports whether that turn, or with nil any turn, is running. It needs either lock.
func (s *Session) runs(generation *int64) bool {
	return s.turn != nil && (generation == nil || *generation == s.row.Generation)
}

func (m *Manager) requestTimeout() time.Duration {
	return time.Duration(m.Config.Approvals.Timeout * float64(time.Second))
}

// Yolo switches yolo on, and approves what is waiting, in the name of a client.
func (s *Session) Yolo(client string) error {
	waiting := s.OpenRequests()
	if _, err := s.SetSetting(wire.ConfigSetParams{Key: "yolo", Value: []byte("true")}); err != nil {
		return err
	}
	for _, card := range waiting {
		if _, err := s.Respond(wire.RespondParams{PromptID: card.PromptID, Choice: wire.Once}, client); err != nil && !errors.Is(err, wire.StaleGeneration) {
			return err
		}
	}
	return nil
}
