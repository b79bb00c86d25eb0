package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxChoices         = 4
	clarifyDescription = "Ask the user a question and wait for the answer. Use it only when a wrong guess would be costly, " +
		"and never to ask for permission to make a call: risky calls ask by themselves."
)

type clarifyArgs struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" jsonschema:"Up to four suggested answers. The user may also write their own."`
}

type clarifyResult struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices_offered"`
	Response string   `json:"user_response"`
	Note     string   `json:"note,omitempty"`
}

func (s *Session) clarify(ctx context.Context, args clarifyArgs) (any, error) {
	if strings.TrimSpace(args.Question) == "" || len(args.Choices) > maxChoices {
		return nil, fmt.Errorf("ask a question, with at most %d choices", maxChoices)
	}
	result := clarifyResult{Question: args.Question, Choices: args.Choices}
	if s.unattended() || !s.root().takesQuestions() {
		result.Note = "Nobody can be asked in this run. Use your best judgement, and say what you assumed."
		return result, nil
	}
	secrets := s.manager.Secrets
	card := wire.Prompt{Kind: wire.KindClarify, Question: secrets.Show(args.Question), Choices: []string{}, Effects: []wire.Effect{}}
	for _, choice := range args.Choices {
		card.Choices = append(card.Choices, secrets.Show(choice))
	}
	request := s.desk.Ask(ctx, consent.Question{Card: card, Timeout: s.manager.requestTimeout()})[0]
	request.Wait()
	if request.Ending.Outcome == wire.Withdrawn {
		return nil, errors.New("the user stopped the turn instead of answering")
	}
	if result.Response = strings.TrimSpace(request.Ending.Answer.Message); result.Response == "" {
		result.Note = "The user gave no answer. Use your best judgement, and say what you assumed."
	}
	return result, nil
}

// Asking returns the session that a clarify.respond is for, or nil if it names none and its question is not open.
func (m *Manager) Asking(p wire.ClarifyParams) (found *Session, err error) {
	id := cmp.Or(p.PromptID, p.RequestID)
	if p.SessionID != "" {
		return m.Get(p.SessionID)
	} else if id == "" {
		return nil, wire.Invalid("session_id", "required, unless request_id is given")
	}
	for _, s := range m.sessions.all() {
		s.mu.Lock()
		if slices.ContainsFunc(s.prompts, func(card wire.Prompt) bool { return card.PromptID == id }) {
			found = s
		}
		s.mu.Unlock()
	}
	return found, nil
}

// Clarify answers the model's question.
func (s *Session) Clarify(p wire.ClarifyParams) (wire.Resolution, error) {
	if len(p.Answer) > maxAnswerBytes {
		return wire.Resolution{}, wire.Invalid("answer", "longer than %d KiB; shorten it", maxAnswerBytes>>10)
	}
	return s.answer(cmp.Or(p.PromptID, p.RequestID), p.ExecutionGeneration, consent.Answer{Message: p.Answer})
}

// takesQuestions reports whether whoever began the running turn can be shown the model's question.
func (s *Session) takesQuestions() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn != nil && !s.turn.input.Body.NoQuestions
}
