// Package api is what the clients of all provider APIs share: the shape of a
// request and a reply, HTTP, server-sent events, errors and retries.
package api

import (
	"encoding/json"

	"github.com/sidecar/sidecar/host/transcript"
)

// Limits on what a server may send.
const (
	MaxEventSize = 16 << 20 // one event, or a whole reply that is not streamed
	MaxReplySize = 16 << 20 // a reply's text, reasoning and calls together
	MaxCalls     = 1024     // in one reply
)

// Model is one model on one server, and how to ask it.
type Model struct {
	Server       Endpoint
	Name, Effort string
	MaxOutput    int            // 0 for the provider's default
	Extra        map[string]any // laid over the body
	Blind        bool           // it takes no images
	// Origin marks the messages whose signed parts may go back to it.
	Origin string
}

// Tool is offered to the model.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Request is all that the model sees.
type Request struct {
	System   string
	Messages []transcript.Message
	Tools    []Tool
}

// Sink watches a reply arrive, on the caller's goroutine. Any field may be nil.
type Sink struct {
	Text, Reasoning func(string)
	CallStarted     func(name string)
	Retrying        func(notice string)
}

// Reply is the model's message.
type Reply struct {
	Message   transcript.Message
	Usage     Usage
	Truncated bool // it hit the output limit
}

// Usage counts tokens. It is zero if the server did not say. Input is the whole prompt, cached tokens included.
type Usage struct{ Input, Output int }
