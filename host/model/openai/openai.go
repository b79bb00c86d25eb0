// Package openai speaks chat completions, to OpenAI and to the many servers that resemble it.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/host/model/api"
)

// quirks are what one server insists on and others reject. They are learnt from its refusals.
type quirks struct {
	noUsage       bool // leave out stream_options
	echoReasoning bool // put reasoning_content on every assistant's message
}

// knownQuirks is keyed by base URL and model.
var knownQuirks sync.Map

func (q quirks) after(err error) quirks {
	failure, ok := errors.AsType[*api.Error](err)
	if ok && (failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity) {
		q.noUsage = q.noUsage || strings.Contains(failure.Detail, "stream_options")
		q.echoReasoning = q.echoReasoning || strings.Contains(failure.Detail, "reasoning_content")
	}
	return q
}

// Complete asks the model for its next message. effort may be empty.
func Complete(ctx context.Context, server api.Endpoint, model, effort string, request api.Request, sink api.Sink) (api.Reply, error) {
	key := [2]string{server.BaseURL, model}
	known, _ := knownQuirks.Load(key)
	q, _ := known.(quirks)
	return api.Retry(ctx, sink, func(out *api.Output) (api.Reply, error) {
		for {
			reply, err := send(ctx, server, newPayload(model, effort, request, q), out)
			learnt := q.after(err)
			if learnt == q || out.Size() > 0 {
				return reply, err
			}
			q = learnt
			knownQuirks.Store(key, q)
		}
	})
}

func send(ctx context.Context, server api.Endpoint, p payload, out *api.Output) (reply api.Reply, err error) {
	encoded, err := p.encode()
	if err != nil {
		return reply, err
	}
	err = server.Do(ctx, "chat/completions", header(server), encoded, func(body *api.Body) (err error) {
		body.BeforeRead = out.Flush
		reply, err = readReply(body, out, body.Complete)
		return err
	})
	return reply, err
}

// Models lists the server's models in its own order.
func Models(ctx context.Context, server api.Endpoint) (names []string, err error) {
	err = server.Do(ctx, "models", header(server), nil, func(body *api.Body) error {
		return api.Events(body, func(data []byte) (bool, error) {
			var list struct{ Data []struct{ ID string } }
			if json.Unmarshal(data, &list) != nil && json.Unmarshal(data, &list.Data) != nil {
				return true, api.Unreadable(data)
			}
			for _, model := range list.Data {
				if model.ID != "" {
					names = append(names, model.ID)
				}
			}
			return true, nil
		})
	})
	return names, err
}

func header(server api.Endpoint) http.Header {
	header := http.Header{}
	if server.Key != "" {
		header.Set("Authorization", "Bearer "+server.Key)
	}
	return header
}
