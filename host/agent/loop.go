// Package agent runs the model's side of a turn: ask the model, run its calls, repeat.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

// ErrRedirected is the cause with which the user cuts a reply short to say something.
var ErrRedirected = errors.New("redirected")

// ErrStepLimit ends a turn in which the model has not finished within MaxSteps.
var ErrStepLimit = errors.New("the turn reached its limit")

// Conversation is what the loop needs from its session.
type Conversation interface {
	// BeginStep adds the waiting notes to the history. The context that it
	// returns also ends, with ErrRedirected, when the user redirects.
	BeginStep(ctx context.Context) (context.Context, error)
	// Conclude reports whether the turn may end: nothing that the user said is
	// waiting, and from now on nothing more is taken.
	Conclude() bool
	// Model is asked before each request, so that a new key or model takes effect at once.
	Model() (*model.Client, error)
	History() []transcript.Message
	Tools() tool.Set
	Emit(eventType string, payload any)
	// Stream announces more of the reply's text.
	Stream(text string)
	// Expect announces that the model has begun to write a call.
	Expect(tool string)
	// AddReply commits a reply after which the turn goes on; one with calls, before any of them is asked about or run.
	AddReply(model.Reply, transcript.Budget) error
	// AddNote commits a notice for the model's next step.
	AddNote(text string) error
	SaveBudget(transcript.Budget) error
}

// Agent serves one turn.
type Agent struct {
	Conversation
	Pipeline     *invoke.Pipeline
	SystemPrompt string
	MaxSteps     int
	// Budget is kept up to date as the turn goes on.
	Budget transcript.Budget

	warnedOfTruncation bool
}

// Outcome is how a turn ended. Its reply is not stored yet, and has no calls.
type Outcome struct {
	Reply   *model.Reply // nil if the turn did not end in a request to the model
	Budget  transcript.Budget
	Warning string
	Err     error
}

// Run returns when the model has no more calls, or ctx has ended.
func (a *Agent) Run(ctx context.Context) Outcome {
	for range a.MaxSteps {
		stepCtx, err := a.BeginStep(ctx)
		if err != nil {
			return Outcome{Err: err}
		}
		reply, err := a.completeWithinWindow(stepCtx)
		if err != nil && ctx.Err() == nil && errors.Is(context.Cause(stepCtx), ErrRedirected) {
			err = nil
		}
		calls := reply.Message.Calls
		if err != nil || len(calls) == 0 && a.Conclude() {
			return Outcome{Reply: &reply, Budget: a.Budget, Warning: warning(reply, err), Err: err}
		}
		if err := a.AddReply(reply, a.Budget); err != nil {
			return Outcome{Err: err}
		}
		if err := a.Pipeline.Run(calls); err != nil || ctx.Err() != nil {
			return Outcome{Err: err}
		}
		if err := a.checkRepetition(); err != nil {
			return Outcome{Err: err}
		}
	}
	return Outcome{Err: fmt.Errorf("%w of %d steps; say \"continue\" to go on, or raise agent.max_steps", ErrStepLimit, a.MaxSteps)}
}

func (a *Agent) request() model.Request {
	request := model.Request{System: a.SystemPrompt, Messages: transcript.ForModel(a.Budget.Apply(a.History()), invoke.Unknown)}
	for _, t := range a.Tools() {
		request.Tools = append(request.Tools, model.Tool{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.SchemaJson)})
	}
	return request
}

func (a *Agent) sink() model.Sink {
	return model.Sink{
		Text:        a.Stream,
		Reasoning:   func(text string) { a.Emit(wire.ReasoningDelta.Type, wire.Text{Text: text}) },
		CallStarted: a.Expect,
		Retrying:    a.warn,
	}
}

func (a *Agent) warn(text string) {
	a.Emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: text})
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
