package voice

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxTextBytes bounds a transcript, and a server's complaint.
const maxTextBytes = 1 << 20

// engine is a recognizer or a synthesizer: a command, or else a server.
type engine struct {
	command              command
	baseURL, keyVariable string
}

func (e engine) String() string {
	if e.command != nil {
		return e.command.name()
	}
	u, err := url.Parse(e.baseURL)
	if err != nil {
		return "the server"
	}
	return u.Scheme + "://" + u.Host + u.Path // the rest may hold a password
}

// localEngine checks the program and, if the model is a path, that too.
func (m machine) localEngine(words []string, model string, placeholders ...string) (engine, error) {
	c, err := m.find(words)
	if err != nil {
		return engine{}, fmt.Errorf("%w; install it, or correct command", err)
	}
	if model = m.expand(model); filepath.IsAbs(model) {
		if _, err := os.Stat(model); err != nil {
			return engine{}, fmt.Errorf("there is no model at %s; download it, or correct model", model)
		}
	}
	return engine{command: c.with(append(placeholders, "{model}", model)...)}, nil
}

func (e engine) checkKey() error {
	if e.keyVariable != "" && os.Getenv(e.keyVariable) == "" {
		return fmt.Errorf("the key for %s is not set; add %s=... to .env in sidecar's home, and run `sidecar plugin reload`", e, e.keyVariable)
	}
	return nil
}

func within(ctx context.Context, seconds float64) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, time.Duration(seconds*float64(time.Second)), fmt.Errorf("it took longer than the timeout of %g seconds", seconds))
}

// post follows no redirect, so that audio, text and key go only where the user said.
func (e engine) post(ctx context.Context, route, contentType string, body []byte, limit int) ([]byte, error) {
	address, err := url.JoinPath(e.baseURL, route)
	if err != nil {
		return nil, errors.New("base_url is no URL")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, e.unreached(ctx, err)
	}
	request.Header.Set("Content-Type", contentType)
	key := os.Getenv(e.keyVariable)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, e.unreached(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch status := response.StatusCode; {
	case status/100 == 3:
		return nil, fmt.Errorf("%s answered with a redirect (%d), which is not followed", e, status)
	case status/100 != 2:
		return nil, fmt.Errorf("%s answered %d %s", e, status, complaint(reply[:min(len(reply), maxTextBytes)], key))
	case err != nil:
		return nil, e.unreached(ctx, err)
	case len(reply) > limit:
		return nil, fmt.Errorf("%s sent more than %d MiB", e, limit>>20)
	}
	return reply, nil
}

func (e engine) unreached(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("%s: %w", e, err)
}

func complaint(reply []byte, key string) string {
	var usual struct{ Error struct{ Message string } }
	text := string(reply)
	if json.Unmarshal(reply, &usual) == nil && usual.Error.Message != "" {
		text = usual.Error.Message
	}
	if key != "" {
		text = strings.ReplaceAll(text, key, "***") // before it is cut, which would leave a part that no mask finds
	}
	return lastWords(text)
}
