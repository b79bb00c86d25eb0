// Package gateway is the host's doors: the WebSocket, the HTTP routes and the
// control socket. It checks who is there and has no rules of its own.
package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/gateway/runs"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// farewellTimeout is how long viewers get to read their last events when the host stops.
const farewellTimeout = time.Second

// maxConnections bounds the WebSockets, and apart from them the HTTP connections,
// so that clients cannot take the descriptors that the database and the plugins need.
const maxConnections = 1024

// Gateway serves one manager's sessions.
type Gateway struct {
	Sessions *session.Manager
	Token    string
	Version  string
	Log      hclog.Logger

	address *Address
	tickets tickets
	codes   tickets // of links to the page
	runs    *runs.Server
	server  *http.Server
	control net.Listener

	closing  context.Context
	farewell context.CancelFunc
	sockets  sync.WaitGroup

	openSockets, openHTTP atomic.Int32
}

// Start serves in the background.
func (g *Gateway) Start(address *Address, control net.Listener) {
	g.address, g.control = address, control
	g.closing, g.farewell = context.WithCancel(context.Background())
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+wire.Path, g.serveSocket)
	g.addPageRoutes(routes)
	g.addRunRoutes(routes)
	routes.Handle("/", g.guard(g.approvalRoutes()))
	g.server = &http.Server{
		Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ReadTimeout: 2 * time.Minute, ConnState: g.countHTTP, ConnContext: runs.WithSocket,
		ErrorLog: g.Log.StandardLogger(&hclog.StandardLoggerOptions{ForceLevel: hclog.Debug}),
	}
	for _, listener := range address.listeners {
		go func() {
			if err := g.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				g.Log.Error("no longer listening", "error", err)
			}
		}()
	}
	go g.serveControl()
}

func (g *Gateway) countHTTP(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed || state == http.StateHijacked {
		g.openHTTP.Add(-1)
	} else if state == http.StateNew && g.openHTTP.Add(1) > maxConnections {
		_ = conn.Close()
	}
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
