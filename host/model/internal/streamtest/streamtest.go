// Package streamtest holds what must be true of every provider's reader, whatever a server sends.
package streamtest

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/transcript"
)

// Provider is one API's two directions.
type Provider struct {
	Read   func(io.Reader, *api.Output) (api.Reply, error)
	Encode func(api.Request) ([]byte, error)
}

// Stream makes server-sent events.
func Stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

// attempt reads a body once, and checks that viewers were shown what is kept.
func (p Provider) attempt(t *testing.T, body io.Reader) (api.Reply, error) {
	var shown strings.Builder
	reply, err := api.Retry(t.Context(), api.Sink{Text: func(s string) { shown.WriteString(s) }}, func(out *api.Output) (api.Reply, error) {
		reply, err := p.Read(body, out)
		if err != nil {
			err = errors.New(err.Error()) // so that it is not retried
		}
		return reply, err
	})
	if shown.String() != reply.Message.Content || err != nil && reply.Message.Calls != nil {
		t.Fatalf("showed %q, then returned %+v, %v", &shown, reply, err)
	}
	return reply, err
}

// Check is the body of a fuzz target.
func (p Provider) Check(t *testing.T, body string) {
	var outcomes [2]string
	for i, reader := range []io.Reader{strings.NewReader(body), iotest.OneByteReader(strings.NewReader(body))} {
		reply, err := p.attempt(t, reader)
		if _, err := p.Encode(api.Request{Messages: []transcript.Message{reply.Message}}); err != nil {
			t.Fatalf("the reply cannot be sent back: %v", err)
		}
		used := map[string]bool{"": true}
		for i, call := range reply.Message.Calls {
			if used[call.ID] {
				t.Fatalf("id %q is empty or used twice", call.ID)
			}
			used[call.ID], reply.Message.Calls[i].ID = true, "" // it may be random
		}
		outcomes[i] = fmt.Sprintf("%+v, %v", reply, err)
	}
	if outcomes[0] != outcomes[1] {
		t.Fatalf("whole: %s\nbyte by byte: %s", outcomes[0], outcomes[1])
	}
}

// Refuses checks that a body is over the limits.
func (p Provider) Refuses(t *testing.T, body string) {
	t.Helper()
	if _, err := p.attempt(t, strings.NewReader(body)); fmt.Sprint(err) != api.TooLarge().Error() {
		t.Errorf("%.100s: got %.200v", body, err)
	}
}
