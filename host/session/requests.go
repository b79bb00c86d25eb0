package session

import (
	"slices"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxDenialBytes = 16 << 10

// requestListener mirrors the desk into the stream, so that a snapshot's open
// requests agree with its place among the events.
type requestListener struct{ *Session }

func (s requestListener) Opened(card wire.Prompt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	card.ExecutionGeneration = s.row.Generation
	s.prompts = append(s.prompts, card)
	s.emit(wire.ApprovalRequest.Type, card)
}

func (s requestListener) Settled(settled wire.Settled) {
	s.mu.Lock()
	defer s.mu.Unlock()
	settled.ExecutionGeneration = s.row.Generation
	s.prompts = slices.DeleteFunc(s.prompts, func(card wire.Prompt) bool { return card.PromptID == settled.PromptID })
	s.emit(wire.ApprovalSettled.Type, settled)
}

func (s requestListener) Grant(choice string, granted []policy.Grant) error {
	if choice == wire.Always {
		return s.manager.grants.add("", granted)
	}
	return s.manager.grants.add(s.ID, granted)
}

// OpenRequests lists the requests that wait for an answer, oldest first.
func (s *Session) OpenRequests() []wire.Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]wire.Prompt{}, s.prompts...)
}

// Respond answers a request in the name of a client.
func (s *Session) Respond(p wire.RespondParams, client string) (wire.Resolution, error) {
	if len(p.Message) > maxDenialBytes {
		return wire.Resolution{}, wire.Invalid("message", "longer than %d KiB", maxDenialBytes>>10)
	}
	s.mu.Lock()
	current := s.turn != nil && (p.ExecutionGeneration == nil || *p.ExecutionGeneration == s.row.Generation)
	s.mu.Unlock()
	if !current {
		return wire.Resolution{}, wire.Refuse(wire.StaleGeneration, "the turn that asked is over; nothing was answered")
	}
	return s.desk.Answer(p.PromptID, consent.Answer{Choice: p.Choice, Message: p.Message, Client: client})
}

// Yolo switches yolo on, and approves what is waiting, in the name of a client.
func (s *Session) Yolo(client string) error {
	waiting := s.OpenRequests()
	if _, err := s.SetSetting(wire.ConfigSetParams{Key: "yolo", Value: []byte("true")}); err != nil {
		return err
	}
	for _, card := range waiting {
		if _, err := s.desk.Answer(card.PromptID, consent.Answer{Choice: wire.Once, Client: client}); err != nil {
			return err
		}
	}
	return nil
}
