// Package agent runs the model's side of a turn: ask the model, run its calls, repeat.
package agent

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Conversation is what the loop needs from its session.
type Conversation interface {
	// Model is asked before each request, so that a new key or model takes effect at once.
	Model() (*model.Client, error)
	History() []transcript.Message
	Tools() tool.Set
	Emit(eventType string, payload any)
	// Stream announces more of the reply's text.
	Stream(text string)
	// AddReply commits a reply whose calls are about to run.
	AddReply(model.Reply) error
}

// Agent serves one turn.
type Agent struct {
	Conversation
	Pipeline     *invoke.Pipeline
	SystemPrompt string
	MaxSteps     int
}

// Outcome is how a turn ended. Its reply is not stored yet, and has no calls.
type Outcome struct {
	Reply   *model.Reply // nil if the turn did not end in a request to the model
	Warning string
	Err     error
}

// Run returns when the model has no more calls, or ctx has ended.
func (a *Agent) Run(ctx context.Context) Outcome {
	for range a.MaxSteps {
		reply, err := a.complete(ctx)
		if err != nil || len(reply.Message.Calls) == 0 {
			return Outcome{Reply: &reply, Warning: warning(reply, err), Err: err}
		}
		if err := a.AddReply(reply); err != nil {
			return Outcome{Err: err}
		}
		if err := a.Pipeline.Run(reply.Message.Calls); err != nil || ctx.Err() != nil {
			return Outcome{Err: err}
		}
	}
	return Outcome{Err: fmt.Errorf("the turn reached its limit of %d steps; say \"continue\" to go on, or raise agent.max_steps", a.MaxSteps)}
}

func (a *Agent) complete(ctx context.Context) (model.Reply, error) {
	client, err := a.Model()
	if err != nil {
		return model.Reply{}, err
	}
	request := model.Request{System: a.SystemPrompt, Messages: transcript.ForModel(a.History(), invoke.Unknown)}
	for _, t := range a.Tools() {
		request.Tools = append(request.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.SchemaJson)})
	}
	return client.Complete(ctx, request, model.Sink{
		Text:        a.Stream,
		Reasoning:   func(text string) { a.Emit(wire.ReasoningDelta.Type, wire.Text{Text: text}) },
		CallStarted: func(name string) { a.Emit(wire.ToolGenerating.Type, wire.ToolName{Name: name}) },
		Retrying:    func(notice string) { a.Emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: notice}) },
	})
}

func warning(reply model.Reply, err error) string {
	switch {
	case err != nil:
		return ""
	case reply.Truncated:
		return "The reply was cut off at the model's output limit."
	case reply.Message.Content == "":
		return "The model's reply was empty."
	}
	return ""
}
