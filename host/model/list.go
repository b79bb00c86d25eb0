package model

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/model/anthropic"
	"github.com/sidecar/sidecar/host/model/api"
	"github.com/sidecar/sidecar/host/model/openai"
)

const (
	// unnamed does for servers that have one model and ignore its name.
	unnamed     = "default"
	listTimeout = 5 * time.Second
	// windowWait is how long a reply may be held up for the list. A slower one serves the next request.
	windowWait = 100 * time.Millisecond
)

// lists maps a base URL to the server's models, once it has been asked.
var lists sync.Map

// Models names the server's models, without those that are plainly not for chat.
func (c *Client) Models(ctx context.Context) (names []string, err error) {
	models, err := c.list(ctx)
	for _, model := range models {
		names = append(names, model.Name)
	}
	return names, err
}

func (c *Client) list(ctx context.Context) ([]api.Listed, error) {
	server, header := c.server, openai.Header(c.server)
	server.Stall = listTimeout
	if address, err := url.Parse(server.BaseURL); err == nil && c.settings.Provider == Anthropic {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&limit=1000", "&")
		server.BaseURL, header = address.String(), anthropic.Header(server)
	}
	models, err := server.Models(ctx, header)
	return slices.DeleteFunc(models, func(model api.Listed) bool { return strings.Contains(model.Name, "embed") }), err
}

func (c *Client) listed() []api.Listed {
	known, _ := lists.Load(c.server.BaseURL)
	models, _ := known.([]api.Listed)
	return models
}

func (c *Client) listedWindow() int {
	models, name := c.listed(), c.Name()
	at := slices.IndexFunc(models, func(model api.Listed) bool { return model.Name == name })
	if at < 0 { // an alias of a dated model, or any name at a server with one model
		at = slices.IndexFunc(models, func(model api.Listed) bool { return len(models) == 1 || strings.HasPrefix(model.Name, name+"-20") })
	}
	if at < 0 {
		return 0
	}
	return models[at].Window
}

// discover reports no error, because the request that follows explains it better.
func (c *Client) discover(ctx context.Context) {
	if _, known := lists.Load(c.server.BaseURL); known {
		return
	}
	models, err := c.list(ctx)
	if failure, ok := errors.AsType[*api.Error](err); err == nil || ok && !failure.Temporary {
		lists.Store(c.server.BaseURL, models)
	}
}

// learnWindow asks a server for its list once. OpenAI's has no sizes.
func (c *Client) learnWindow(ctx context.Context) {
	if c.name == "" || c.server.BaseURL == OpenAIURL {
		return
	}
	if _, known := lists.LoadOrStore(c.server.BaseURL, []api.Listed(nil)); known {
		return
	}
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), 2*listTimeout)
	go func() {
		defer done()
		if models, err := c.list(ctx); err == nil {
			lists.Store(c.server.BaseURL, models)
		}
	}()
	select {
	case <-ctx.Done():
	case <-time.After(windowWait):
	}
}
