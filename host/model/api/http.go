package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	connectTimeout = 5 * time.Second
	bufferSize     = 32 << 10
	maxErrorBody   = 64 << 10
	// trailerTimeout is how long a server may take to end a reply that is complete.
	trailerTimeout = time.Second
)

var pool = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: 2 * connectTimeout,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     90 * time.Second,
			ReadBufferSize:      bufferSize,
			WriteBufferSize:     bufferSize,
			DisableCompression:  true, // a compressing proxy holds deltas back
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			if len(via) > 3 || next.Method != first.Method || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
})

// Endpoint is a server and the key for it.
type Endpoint struct {
	BaseURL string
	Key     string
	KeyMend string        // what the user should do if the key is refused
	Header  http.Header   // the user's own, which win over ours
	Secrets []string      // the secret values among those
	Stall   time.Duration // the longest silence; 0 for no limit
}

// Do makes one request, a POST if there is a payload, and gives a successful
// answer to read. Unless ctx has ended, its error is an *Error.
func (e Endpoint) Do(ctx context.Context, path string, header http.Header, payload []byte, read func(*Body) error) error {
	address, err := url.JoinPath(e.BaseURL, path)
	if err == nil {
		err = e.exchange(ctx, address, header, payload, read)
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = networkError(err)
	}
	failure.url, failure.Detail = publicURL(address), printable(failure.Detail, append([]string{e.Key}, e.Secrets...))
	return failure
}

func (e Endpoint) exchange(ctx context.Context, address string, header http.Header, payload []byte, read func(*Body) error) (err error) {
	// The request has a life of its own, so that it can be drained after ctx has ended.
	life, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abort)()
	body := &Body{abort: abort}
	defer func() {
		if err != nil && life.Err() != nil {
			err = &Error{what: fmt.Sprintf("sent nothing for %s", e.Stall), Mend: "check the server, or raise stall_timeout", Temporary: true}
		}
		body.release(err == nil || body.refused)
	}()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	method := http.MethodGet
	if payload != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	header.Set("User-Agent", "sidecar")
	maps.Copy(header, e.Header)
	request, err := http.NewRequestWithContext(life, method, address, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	request.Header = header
	// This lets net/http resend at once on a pooled connection that the server has closed. It is not sent.
	request.Header["Idempotency-Key"] = nil
	body.patience = e.Stall
	body.arm()
	response, err := pool().Do(request)
	body.disarm()
	if err != nil {
		return err
	}
	body.source = response.Body
	if response.StatusCode/100 != 2 {
		body.refused = true
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return e.refusal(response, text)
	}
	return read(body)
}

// networkError tells a server that is not there, which no retry will mend, from a lost connection.
func networkError(err error) *Error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the URL, which may hold a secret
	}
	failure := &Error{what: "cannot be reached", Detail: err.Error()}
	operation, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect"):
		failure.Mend = "start the server or correct base_url" + OrSetup
	case untrusted:
		failure.Mend = "add its certificate to those that the system trusts, or correct base_url"
	case notTLS, errors.Is(err, http.ErrSchemeMismatch):
		failure.Mend = "start base_url with http:// if the server has no TLS"
	default:
		failure.what, failure.Mend, failure.Temporary = "dropped the connection", "check the server and base_url", true
	}
	return failure
}

// Body is a server's answer. A read fails once the server has been silent for too long.
type Body struct {
	// BeforeRead, if set, runs before each read, any of which may block.
	BeforeRead func()

	source   io.ReadCloser
	abort    func()
	patience time.Duration
	watchdog *time.Timer
	refused  bool
	ended    bool
}

func (b *Body) Read(p []byte) (int, error) {
	if b.BeforeRead != nil {
		b.BeforeRead()
	}
	b.arm()
	n, err := b.source.Read(p)
	b.disarm()
	b.ended = err != nil
	return n, err
}

// Complete says that the reply is whole, so that whatever follows is worth only a short wait.
func (b *Body) Complete() { b.patience = trailerTimeout }

func (b *Body) arm() {
	switch {
	case b.patience == 0:
	case b.watchdog == nil:
		b.watchdog = time.AfterFunc(b.patience, b.abort)
	default:
		b.watchdog.Reset(b.patience)
	}
}

func (b *Body) disarm() {
	if b.watchdog != nil {
		b.watchdog.Stop()
	}
}

// release ends the request. Only a body that was read to its end leaves its
// connection for the next request, but the caller hardly waits for that.
func (b *Body) release(drain bool) {
	finish := func() {
		if b.source != nil {
			_ = b.source.Close()
		}
		b.abort()
	}
	if !drain || b.ended {
		finish()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer time.AfterFunc(trailerTimeout, b.abort).Stop()
		_, _ = io.CopyN(io.Discard, b.source, maxErrorBody)
		finish()
	}()
	select {
	case <-done:
	case <-time.After(2 * time.Millisecond):
	}
}
