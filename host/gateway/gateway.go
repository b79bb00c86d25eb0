// Package gateway is the host's doors: the WebSocket, the HTTP routes and the
// control socket. It checks who is there and has no rules of its own.
package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/gateway/runs"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// farewellTimeout is how long viewers get to read their last events when the host stops.
const farewellTimeout = time.Second

// Gateway serves one manager's sessions.
type Gateway struct {
	Sessions *session.Manager
	Token    string
	Version  string
	Log      hclog.Logger

	origin  string
	tickets tickets
	codes   tickets // of links to the page
	runs    *runs.Server
	server  *http.Server
	control net.Listener

	closing  context.Context
	farewell context.CancelFunc
	sockets  sync.WaitGroup
}

// Start serves in the background and returns the URL.
func (g *Gateway) Start(api, control net.Listener) string {
	g.origin, g.control = "http://"+api.Addr().String(), control
	g.closing, g.farewell = context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+wire.Path, g.serveSocket)
	g.addPageRoutes(routes)
	g.addRunRoutes(routes)
	routes.Handle("/", g.guard(g.approvalRoutes()))
	g.server = &http.Server{
		Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: g.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	go func() {
		if err := g.server.Serve(api); !errors.Is(err, http.ErrServerClosed) {
			g.Log.Error("no longer listening", "error", err)
		}
	}()
	go g.serveControl()
	return g.origin
}

// Close sends what viewers are still owed, and closes every door.
func (g *Gateway) Close() {
	g.runs.Close(farewellTimeout)
	_, _ = g.control.Close(), g.server.Close()
	g.farewell()
	done := make(chan struct{})
	go func() {
		g.sockets.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(farewellTimeout):
	}
}
