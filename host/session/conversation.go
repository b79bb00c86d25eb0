package session

import (
	"errors"
	"slices"

	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// conversation is the session as the running turn's agent sees it.
type conversation struct{ *Session }

func (s conversation) Model() (*model.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.needsKey() {
		s.askForKey()
		return nil, errNoKey
	}
	return s.model()
}

func (s conversation) History() []transcript.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.history)
}

func (s conversation) Stream(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn.partial.WriteString(text)
	s.emit(wire.MessageDelta.Type, wire.Text{Text: text})
	s.speakReply(text, false)
}

func (s conversation) AddReply(reply model.Reply, budget transcript.Budget) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	s.staged = func(c *change) {
		c.addReply(reply, budget)
		c.then(func() {
			s.speakReply("", true)
			s.turn.partial.Reset()
			if text := reply.Message.Content; text != "" {
				s.emit(wire.MessageInterim.Type, wire.Interim{Text: text, AlreadyStreamed: true})
			}
		})
	}
	if len(reply.Message.Calls) > 0 {
		return nil
	}
	return s.commit(s.change())
}

func (s conversation) Expect(name string) {
	s.Emit(wire.ToolGenerating.Type, wire.ToolName{Name: name})
	if t := s.Tools().Find(name); t != nil && t.Builtin {
		s.manager.plugins.Warm(t.Toolset)
	}
}

func (s conversation) SaveBudget(budget transcript.Budget) error {
	return s.update(func(c *change) error {
		c.row.State.Budget = budget
		return nil
	})
}

// addReply counts a model's reply, and keeps it unless it is empty.
func (c *change) addReply(reply model.Reply, budget transcript.Budget) {
	c.row.State.Budget = budget
	usage := &c.row.State.Usage
	if reply.Usage != (model.Usage{}) {
		usage.Input += reply.Usage.Input
		usage.Output += reply.Usage.Output
		usage.Context = reply.Usage.Input + reply.Usage.Output
	}
	if message := reply.Message; message.Content != "" || len(message.Calls) > 0 {
		usage.Calls++
		message.Role = transcript.Assistant
		c.add(message)
	}
}

// model needs mu.
func (s *Session) model() (*model.Client, error) {
	state := s.row.State
	if state.Relay {
		return nil, errors.New("the remote gateway has the model, and keeps the conversation within its window")
	}
	return model.Resolve(s.manager.Config, s.manager.Env, model.Choice{
		Name: state.Model, Provider: state.Provider, Reasoning: state.Reasoning, BaseURL: s.options.BaseURL, APIKey: s.apiKey,
	})
}

// modelName needs mu. It is empty while no model is connected.
func (s *Session) modelName() string {
	if client, err := s.model(); err == nil {
		return client.Name()
	}
	return ""
}
