// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"fmt"
	"net/http"

	"github.com/sidecar/sidecar/host/model/api"
)

// DefaultMaxOutput is used when the user sets no limit, because the API demands one.
const DefaultMaxOutput = 32000

type quirks struct {
	maxOutput int  // the model's own limit, if it is below ours
	budgeted  bool // thinking takes a number of tokens, not an effort
	noCache   bool // leave out cache_control
}

func (q quirks) after(failure *api.Error) quirks {
	q.budgeted = q.budgeted || failure.Mentions("adaptive thinking is not supported", "'adaptive'", "output_config:", "support the effort parameter")
	q.noCache = q.noCache || failure.Mentions("cache_control")
	var asked, most int
	if n, _ := fmt.Sscanf(failure.Detail, "max_tokens: %d > %d", &asked, &most); n == 2 && most > 0 && (q.maxOutput == 0 || most < q.maxOutput) {
		q.maxOutput = most
	}
	return q
}

// Complete asks the model for its next message.
func Complete(ctx context.Context, model api.Model, request api.Request, sink api.Sink) (api.Reply, error) {
	return api.Complete(ctx, model, request, sink, quirks.after, func(request api.Request, q quirks, out *api.Output) (reply api.Reply, err error) {
		payload, err := encode(model, request, q)
		if err != nil {
			return reply, err
		}
		err = model.Server.Do(ctx, "messages", Header(model.Server), payload, func(body *api.Body) (err error) {
			body.BeforeRead = out.Flush
			reply, err = readReply(body, out, body.Complete)
			return err
		})
		return reply, err
	})
}

// Header carries the key and the API's version.
func Header(server api.Endpoint) http.Header {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if server.Key != "" {
		header.Set("X-Api-Key", server.Key)
	}
	return header
}
