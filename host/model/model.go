// Package model asks a language model for the next message. Each provider API
// has a package below this one.
package model

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/openai"
)

// These are declared in api, where the providers' packages can reach them.
type (
	Tool    = api.Tool
	Request = api.Request
	Sink    = api.Sink
	Reply   = api.Reply
	Usage   = api.Usage
)

const (
	// unnamed does for servers that have one model and ignore its name.
	unnamed     = "default"
	listTimeout = 5 * time.Second
)

// discovered maps a base URL to the model to use there when the user named none.
var discovered sync.Map

// Client is one model on one server. It is safe for concurrent use.
type Client struct {
	server       api.Endpoint
	name, effort string
	settings     config.Model
}

// ContextWindow is the tokens that the model can hold: as configured, else as the server's list of models says, else 0.
func (c *Client) ContextWindow() int { return c.settings.ContextWindow }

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
	if name, ok := discovered.Load(c.server.BaseURL); ok {
		return name.(string)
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
	reply, err := openai.Complete(ctx, c.server, c.Name(), c.effort, r, s)
	if err != nil && ctx.Err() == nil && c.name == "" {
		discovered.Delete(c.server.BaseURL) // the server may have other models by the next request
	}
	return reply, err
}

// Models lists the server's models, without those that are plainly not for chat.
func (c *Client) Models(ctx context.Context) ([]string, error) {
	server := c.server
	server.Stall = listTimeout
	names, err := openai.Models(ctx, server)
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "embed") }), err
}

// discover reports no error, because the request that follows explains it better.
func (c *Client) discover(ctx context.Context) {
	if _, known := discovered.Load(c.server.BaseURL); known {
		return
	}
	names, err := c.Models(ctx)
	if failure, ok := errors.AsType[*api.Error](err); err == nil || ok && !failure.Temporary {
		discovered.Store(c.server.BaseURL, append(names, unnamed)[0])
	}
}
