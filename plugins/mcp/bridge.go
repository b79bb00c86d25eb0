// Package mcp serves one MCP server's tools as a plugin. The host starts it like
// a third party's, so the same gate, supervision and secrets apply.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sidecar/sidecar/sdk"
)

const (
	// configVariable holds a config as JSON.
	configVariable = "SIDECAR_MCP"
	// connectTimeout ends before the host's wait for the handshake, so that the user reads why.
	connectTimeout = 9 * time.Second
)

// config names a server. It has a command or a URL.
type config struct {
	Name    string            `json:"name"`
	Command []string          `json:"command"`
	Dir     string            `json:"dir"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"` // ${NAME} in a value stands for that variable
}

type bridge struct {
	name    string
	session *mcp.ClientSession
	// lost exits, unless the bridge is stopping anyway.
	lost func(error)

	lastToken atomic.Int64
	running   sync.Map // progress token → *sdk.Call
}

// Serve connects to the server that the environment names, and never returns.
// It exits when the connection ends, and the host starts it again when needed.
func Serve(version string) {
	stderr := os.Stderr // go-plugin replaces the variable
	fail := func(err error) {
		_, _ = fmt.Fprintln(stderr, err)
		os.Exit(1)
	}
	var c config
	if err := json.Unmarshal([]byte(os.Getenv(configVariable)), &c); err != nil {
		fail(fmt.Errorf("the host starts this for each [mcp.NAME] table in sidecar.toml: %w", err))
	}
	var stopping atomic.Bool
	b := &bridge{name: c.Name, lost: func(err error) {
		if !stopping.Load() {
			fail(fmt.Errorf("MCP server %s: the connection ended (%v)", c.Name, err))
		}
	}}
	plugin, err := b.connect(c, version)
	if err != nil {
		fail(fmt.Errorf("MCP server %s: %w", c.Name, err))
	}
	plugin.Stop = func() {
		stopping.Store(true)
		_ = b.session.Close() // the keeper ends whatever is left
	}
	go func() { b.lost(b.session.Wait()) }()
	plugin.Serve()
}

// exitWithServer fails a call by exiting. After a result, the host would send the next call to a bridge that is about to.
func (b *bridge) exitWithServer(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if errors.Is(err, errEnded) {
			b.lost(err)
		}
		return result, err
	}
}

func (b *bridge) connect(c config, version string) (*sdk.Plugin, error) {
	transport, err := c.transport()
	if err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "sidecar", Version: version}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{}, // no roots, sampling or elicitation
		ProgressNotificationHandler: b.progress,
	})
	client.AddSendingMiddleware(b.exitWithServer)
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	if b.session, err = client.Connect(ctx, transport, nil); err != nil {
		if c.URL != "" {
			return nil, fmt.Errorf("%w; check that it is up, and its url and headers; OAuth and the older SSE transport are not supported", err)
		} else if ctx.Err() != nil {
			return nil, fmt.Errorf("no answer within %s; if its command downloads it, run that once by hand", connectTimeout)
		}
		return nil, err
	}
	plugin := &sdk.Plugin{Name: "mcp_" + c.Name}
	return plugin, b.addTools(ctx, plugin)
}

func (b *bridge) progress(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
	p := request.Params
	token, _ := p.ProgressToken.(string)
	call, ok := b.running.Load(token)
	if !ok {
		return
	}
	line := fmt.Sprint(p.Progress)
	if p.Total > 0 {
		line += fmt.Sprint("/", p.Total)
	}
	if p.Message != "" {
		line += " " + p.Message
	}
	_, _ = fmt.Fprintln(call.(*sdk.Call), line) // the call may just have ended
}
