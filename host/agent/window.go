package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/transcript"
)

const (
	// bytesPerToken holds for prose and code, until the server has given its own count.
	bytesPerToken = 4
	// fullPercent of the window is where the history is compacted.
	fullPercent = 80
	// maxOverflows is how often one request is shortened and sent again.
	maxOverflows = 3
	// minPlausibleTokens tells a real count from a server's placeholder.
	minPlausibleTokens = 256
)

// Window is the model's limit in tokens, as far as it is known; otherwise zero.
func Window(client *model.Client, budget transcript.Budget) int {
	configured := client.ContextWindow()
	return min(cmp.Or(configured, budget.Window), cmp.Or(budget.Window, configured))
}

// completeWithinWindow compacts before the window fills, and again if the server says that it has.
func (a *Agent) completeWithinWindow(ctx context.Context) (model.Reply, error) {
	client, err := a.Model()
	if err != nil {
		return model.Reply{}, err
	}
	request := a.request()
	room := Window(client, a.Budget)
	room = min(room*fullPercent/100, max(room-client.MaxOutput(), room/2))
	if room > 0 && a.tokens(request) > room {
		if _, err := a.compact(ctx, client, a.outgrown(room)); err != nil {
			return model.Reply{}, err
		}
		request = a.request()
	}
	for overflows := 0; ; overflows++ {
		reply, err := client.Complete(ctx, request, a.sink())
		limit, overflowed := model.Overflow(err)
		if !overflowed {
			a.measure(request, reply.Usage.Input)
			return reply, err
		}
		tokens := a.tokens(request)
		a.Budget.Window = cmp.Or(limit, a.Budget.Window)
		compacted := 0
		if overflows < maxOverflows {
			// The estimate may be what was wrong, so each attempt keeps less.
			room := min(cmp.Or(limit, tokens), tokens) * fullPercent / 100 >> overflows
			var compactErr error
			if compacted, compactErr = a.compact(ctx, client, max(1, a.outgrown(room))); compactErr != nil {
				return model.Reply{}, compactErr
			}
		}
		if compacted == 0 {
			return reply, fmt.Errorf("%w; the history cannot be shortened any further: send a shorter message, or use a model with a larger window", err)
		}
		request = a.request()
	}
}

func requestSize(request model.Request) int {
	size := len(request.System) + transcript.Size(request.Messages...)
	for _, t := range request.Tools {
		size += len(t.Description) + len(t.Schema)
	}
	return size
}

// tokens estimates a request from the server's count of the one before.
func (a *Agent) tokens(request model.Request) int {
	size := requestSize(request)
	return max(size/bytesPerToken, a.Budget.Tokens+(size-a.Budget.Bytes)/bytesPerToken)
}

// measure notes the server's count, and warns if it shows that the server dropped part of the request.
func (a *Agent) measure(request model.Request, counted int) {
	if counted == 0 {
		return
	}
	size, before := requestSize(request), a.Budget
	a.Budget.Bytes, a.Budget.Tokens = size, counted
	// Providers leave old reasoning out, so there a count can fall by itself.
	reasons := slices.ContainsFunc(request.Messages, func(m transcript.Message) bool { return m.Reasoning != "" })
	stoppedGrowing := !reasons && before.Tokens >= counted && size-before.Bytes > 250*bytesPerToken
	if counted >= minPlausibleTokens && !a.warnedOfTruncation && (stoppedGrowing || counted < size/bytesPerToken*2/5) {
		a.warnedOfTruncation = true
		a.warn(fmt.Sprintf("The server counted %d tokens of about %d that were sent, so it seems to truncate the conversation silently. "+
			"Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH), or set context_window under [model].", counted, size/bytesPerToken))
	}
}
