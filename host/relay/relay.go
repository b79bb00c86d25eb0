// Package relay runs a turn on another gateway, a sidecar or Hermes, through its /v1/runs routes.
// Starting a run and answering a request are each tried once, so that nothing happens twice.
package relay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	startTimeout   = 30 * time.Second
	requestTimeout = 5 * time.Second
	maxReplyBytes  = 16 << 20
)

// ErrGone says that the remote no longer knows a run, or that its stream cannot be reopened.
var ErrGone = errors.New("the run on the remote gateway is gone")

// ErrNotPending says that the request which an answer names has ended on the remote.
var ErrNotPending = errors.New("the remote gateway no longer waits for this request: it has expired, or was answered there")

var pool = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: requestTimeout}).DialContext,
			TLSHandshakeTimeout: requestTimeout, MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the key goes to one place
	}
})

// Gateway is the remote.
type Gateway struct{ URL, Key string }

// Name is the remote's host and port.
func (g Gateway) Name() string {
	if address, err := url.Parse(g.URL); err == nil {
		return address.Host
	}
	return ""
}

// refusal is an answer other than 2xx.
type refusal struct {
	status     int
	code, text string
}

func (r *refusal) Error() string { return r.text }

func hasStatus(err error, status int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.status == status
}

func hasCode(err error, code string) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.code == code
}

// open sends a request, a POST if it has a payload, and returns the body of a 2xx answer.
func (g Gateway) open(ctx context.Context, path string, payload any) (io.ReadCloser, error) {
	method, body := http.MethodGet, []byte(nil)
	if payload != nil {
		method = http.MethodPost
		body, _ = json.Marshal(payload) // this package's own types
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(strings.TrimRight(g.URL, "/"), "/v1")+"/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "sidecar")
	request.Header.Set("Content-Type", "application/json")
	if g.Key != "" {
		request.Header.Set("Authorization", "Bearer "+g.Key)
	}
	response, err := pool().Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok { // without the URL, which may hold a secret
		return nil, fmt.Errorf("the remote gateway %s did not answer: %w; check that it runs, and relay.url", g.Name(), brief{wrapped.Err})
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, g.refusal(response)
}

// brief is a network error without its addresses, which would crowd the mend out of a refusal's one line.
type brief struct{ error }

func (b brief) Unwrap() error { return b.error }

func (b brief) Error() string {
	if failed, ok := errors.AsType[*net.OpError](b.error); ok {
		if lookup, ok := errors.AsType[*net.DNSError](failed); ok {
			return lookup.Err
		}
		return cmp.Or(errors.Unwrap(failed.Err), failed.Err).Error()
	}
	return b.error.Error()
}

func (g Gateway) refusal(response *http.Response) error {
	var body struct{ Error errorText }
	var coded struct{ Error struct{ Code string } }
	data, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status alone will do
	_, _ = json.Unmarshal(data, &body), json.Unmarshal(data, &coded)
	text := fmt.Sprintf("the remote gateway %s answered %d: %.300s", g.Name(), response.StatusCode, cmp.Or(string(body.Error), http.StatusText(response.StatusCode)))
	if response.StatusCode == http.StatusUnauthorized {
		text = fmt.Sprintf("the remote gateway %s refused the key; put its token in the variable that relay.api_key_env names", g.Name())
	}
	return &refusal{response.StatusCode, coded.Error.Code, text}
}

// errorText reads an error that is a string, or an object with a message.
type errorText string

func (e *errorText) UnmarshalJSON(data []byte) error {
	var object struct{ Message string }
	if json.Unmarshal(data, (*string)(e)) != nil && json.Unmarshal(data, &object) == nil {
		*e = errorText(object.Message)
	}
	return nil
}

func (g Gateway) do(ctx context.Context, timeout time.Duration, path string, payload, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body, err := g.open(ctx, path, payload)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes))
	if err != nil || json.Unmarshal(data, reply) != nil {
		return g.garbage()
	}
	return nil
}

func (g Gateway) garbage() error {
	return fmt.Errorf("the remote gateway %s sent something that is not the runs protocol; check relay.url", g.Name())
}

// Capabilities are the features that the remote says it has.
type Capabilities struct {
	Approvals bool `json:"run_approval_response"`
	// Identity means that an answer goes to the request that it names, not to the oldest.
	Identity bool `json:"approval_identity_v1"`
}

func (g Gateway) Capabilities(ctx context.Context) (Capabilities, error) {
	var reply struct{ Features Capabilities }
	err := g.do(ctx, requestTimeout, "/capabilities", nil, &reply)
	return reply.Features, err
}
