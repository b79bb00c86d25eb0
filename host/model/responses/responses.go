// Package responses speaks OpenAI's Responses API. The server stores nothing:
// each request has the whole history, with the reasoning in its encrypted form.
package responses

import (
	"context"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/openai"
)

type quirks struct {
	noSummary   bool // the model does not reason, or the account may not see summaries
	noEncrypted bool // do not ask for encrypted reasoning
}

func (q quirks) after(failure *api.Error) quirks {
	q.noSummary = q.noSummary || failure.Mentions("reasoning.summary", "reasoning summar", "parameter: 'reasoning")
	q.noEncrypted = q.noEncrypted || failure.Mentions("encrypted content is not supported", "reasoning.encrypted_content", "'include")
	return q
}

// Complete asks the model for its next message.
func Complete(ctx context.Context, model api.Model, request api.Request, sink api.Sink) (api.Reply, error) {
	return api.Complete(ctx, model, request, sink, quirks.after, func(request api.Request, q quirks, out *api.Output) (reply api.Reply, err error) {
		payload, err := encode(model, request, q)
		if err != nil {
			return reply, err
		}
		err = model.Server.Do(ctx, "responses", openai.Header(model.Server), payload, func(body *api.Body) (err error) {
			body.BeforeRead = out.Flush
			reply, err = readReply(body, out)
			return err
		})
		return reply, err
	})
}
