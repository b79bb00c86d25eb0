// Package openai speaks chat completions, to OpenAI and to the many servers that resemble it.
package openai

import (
	"context"
	"errors"
	"net/http"

	"github.com/sidecar/sidecar/host/model/api"
)

type quirks struct {
	noUsage          bool // leave out stream_options
	echoReasoning    bool // put reasoning_content on every assistant's message
	completionTokens bool // the output limit goes by its newer name
	shortIDs         bool // a call's id is nine letters and digits, and is used once
	signAll          bool // calls that other models made need a thought signature too
}

func (q quirks) after(failure *api.Error) quirks {
	q.noUsage = q.noUsage || failure.Mentions("stream_options")
	q.echoReasoning = q.echoReasoning || failure.Mentions("reasoning_content")
	q.completionTokens = q.completionTokens || failure.Mentions("max_completion_tokens")
	q.shortIDs = q.shortIDs || failure.Mentions("tool call id", "].id'", "tool_call_id'", "tool_use.id", "`tool_use` ids")
	q.signAll = q.signAll || failure.Mentions("missing a thought_signature", "missing a `thought_signature")
	return q
}

// Complete asks the model for its next message.
func Complete(ctx context.Context, model api.Model, request api.Request, sink api.Sink) (api.Reply, error) {
	reply, err := api.Complete(ctx, model, request, sink, quirks.after, func(request api.Request, q quirks, out *api.Output) (reply api.Reply, err error) {
		payload, err := encode(model, request, q)
		if err != nil {
			return reply, err
		}
		err = model.Server.Do(ctx, "chat/completions", Header(model.Server), payload, func(body *api.Body) (err error) {
			body.BeforeRead = out.Flush
			reply, err = readReply(body, out, body.Complete)
			return err
		})
		return reply, err
	})
	if failure, ok := errors.AsType[*api.Error](err); ok && failure.Mentions("v1/responses", "responses api") {
		failure.Mend = "set provider = \"openai-responses\" for this model in sidecar.toml, or run `sidecar setup --provider openai-responses`"
	}
	return reply, err
}

// Header carries the key.
func Header(server api.Endpoint) http.Header {
	header := http.Header{}
	if server.Key != "" {
		header.Set("Authorization", "Bearer "+server.Key)
	}
	return header
}
