// Package model asks a language model for the next message. Each provider API
// has a package below this one.
package model

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model/anthropic"
	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/openai"
	"github.com/sidecar/sidecar/host/model/responses"
)

// These are declared in api, where the providers' packages can reach them.
type (
	Tool    = api.Tool
	Request = api.Request
	Sink    = api.Sink
	Reply   = api.Reply
	Usage   = api.Usage
)

// smallestWindow is the least that servers give. A prompt far below it is no reason to ask for the real one.
const smallestWindow = 2048

// Client is one model on one server. It is safe for concurrent use.
type Client struct {
	server       api.Endpoint
	name, effort string
	settings     config.Model
}

// ContextWindow is the tokens that the model can hold: as configured, else as the server's list of models says, else 0.
func (c *Client) ContextWindow() int { return cmp.Or(c.settings.ContextWindow, c.listedWindow()) }

// MaxOutput is the configured limit on a reply's tokens, or 0.
func (c *Client) MaxOutput() int { return c.settings.MaxOutput }

// Overflow reports whether a request was too large for the model's context.
// limit is the size of that context if the server gave it, else 0.
func Overflow(err error) (limit int, ok bool) {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure.Window, failure.Overflow
	}
	return 0, false
}

// Name is the model's name, or "default" while the server has not been asked for one.
func (c *Client) Name() string {
	if c.name != "" {
		return c.name
	}
	if models := c.listed(); len(models) > 0 {
		return models[0].Name
	}
	return unnamed
}

// Complete streams the model's next message to s and returns it. After an error
// or a cancel, the reply has the text streamed so far and no calls. If a retry
// words the text differently, s gets it as a new paragraph and the reply has only that.
func (c *Client) Complete(ctx context.Context, r Request, s Sink) (Reply, error) {
	if c.name == "" {
		c.discover(ctx)
	}
	complete := openai.Complete
	switch c.settings.Provider {
	case Anthropic:
		complete = anthropic.Complete
	case OpenAIResponses:
		complete = responses.Complete
	}
	reply, err := complete(ctx, c.model(), r, s)
	if _, full := Overflow(err); err != nil && ctx.Err() == nil && !full {
		lists.Delete(c.server.BaseURL) // the server may have other models by the next request
	} else if err == nil && c.settings.ContextWindow == 0 && reply.Usage.Input >= smallestWindow/2 {
		c.learnWindow(ctx)
	}
	return reply, err
}

func (c *Client) model() api.Model {
	settings, name := c.settings, c.Name()
	server := sha256.Sum256([]byte(c.server.BaseURL)) // the URL itself may hold a secret
	model := api.Model{
		Server: c.server, Name: name, Effort: c.effort, MaxOutput: settings.MaxOutput, Extra: settings.ExtraBody,
		Blind:  settings.Vision != nil && !*settings.Vision,
		Origin: fmt.Sprintf("%s %s %x", settings.Provider, name, server[:4]),
	}
	if settings.Provider == Anthropic && model.MaxOutput == 0 && settings.ContextWindow > 0 {
		model.MaxOutput = min(anthropic.DefaultMaxOutput, settings.ContextWindow/4)
	}
	return model
}
