package gateway

import (
	"net/http"
	"strings"

	"github.com/sidecar/sidecar/host/gateway/runs"
)

func (g *Gateway) addRunRoutes(routes *http.ServeMux) {
	g.runs = runs.New(g.Sessions)
	routes.Handle("/v1/", g.guard(g.runs.Routes(clientName)))
	routes.Handle("GET /health/detailed", g.guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string]string{"status": "ok", "platform": "sidecar", "version": g.Version, "gateway_state": "running"})
	})))
	routes.HandleFunc("GET /health", g.serveHealth)
	routes.HandleFunc("GET /v1/health", g.serveHealth)
}

// serveHealth asks for no credential, and so does not even give the version.
func (g *Gateway) serveHealth(w http.ResponseWriter, r *http.Request) {
	if refused := g.admit(r, func(*http.Request) bool { return true }); refused != nil {
		refused.answer(w, r)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok", "platform": "sidecar"})
}

// answer refuses in the shape that the route's callers read.
func (r *refusal) answer(w http.ResponseWriter, to *http.Request) {
	switch {
	case !strings.HasPrefix(to.URL.Path, "/v1/") && !strings.HasPrefix(to.URL.Path, "/health"):
		r.write(w)
	case r == badCredential:
		runs.SkipBody(w, to)
		runs.Fail(w, r.status, "invalid_api_key", "invalid API key: send the gateway's SIDECAR_TOKEN as a bearer token")
	case r == draining:
		runs.Fail(w, r.status, r.message, "the gateway is shutting down")
	default:
		runs.Fail(w, r.status, "forbidden", r.message)
	}
}
