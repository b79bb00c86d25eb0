package gateway

import (
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// refusal is why a request is turned away, for HTTP and for a WebSocket.
type refusal struct {
	status, closeCode int
	message           string
}

var (
	badCredential = &refusal{http.StatusUnauthorized, 4401, "bad credential: give the token from the ready line, or a fresh ticket"}
	foreignHost   = &refusal{http.StatusForbidden, 4403, "host not allowed: connect to the URL from the ready line, or list the name in server.allowed_hosts"}
	foreignOrigin = &refusal{http.StatusForbidden, 4403, "origin not allowed: list it in server.allowed_origins"}
	draining      = &refusal{http.StatusServiceUnavailable, 1013, "gateway_not_ready"}
	crowded       = &refusal{http.StatusServiceUnavailable, 1013, "too many connections: close some; one can serve many sessions"}
)

// packagedOrigins are those of apps that load their pages from disk.
var packagedOrigins = []string{"null", "file://", "tauri://localhost", "http://tauri.localhost", "https://tauri.localhost"}

// admit is the one check that every request passes before it is routed.
func (g *Gateway) admit(r *http.Request, authenticate func(*http.Request) bool) *refusal {
	switch {
	case !g.address.answersTo(r.Host): // a page that has rebound its own name to 127.0.0.1
		return foreignHost
	case !g.allowsOrigin(r):
		return foreignOrigin
	case !authenticate(r):
		return badCredential
	case g.Sessions.Draining():
		return draining
	}
	return nil
}

// guard puts the door before HTTP routes.
func (g *Gateway) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A browser asks first, without credentials, whether an allowed origin may send them.
		preflight := r.Method == http.MethodOptions
		refused := g.admit(r, func(r *http.Request) bool { return preflight || g.hasBearer(r) })
		if origin := r.Header.Get("Origin"); origin != "" && refused != foreignOrigin && refused != foreignHost {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
		}
		switch {
		case refused != nil:
			refused.answer(w, r)
		case preflight:
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (r *refusal) write(w http.ResponseWriter) {
	body := map[string]string{"error": r.message}
	if r == draining {
		body["state"] = "draining"
	}
	writeJSON(w, r.status, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func isLoopbackName(hostPort string) bool {
	name := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

func (g *Gateway) allowsOrigin(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	if len(origins) != 1 {
		return len(origins) == 0
	}
	origin := strings.ToLower(origins[0])
	listed := func(allowed string) bool { return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin) }
	scheme, host, _ := strings.Cut(origin, "://")
	// Under a public name, a proxy may have taken the TLS off.
	own := strings.EqualFold(host, r.Host) && (scheme == "http" && r.TLS == nil || scheme == "https" && (r.TLS != nil || !isLoopbackName(host)))
	return own || strings.HasPrefix(origin, "app://") ||
		slices.Contains(packagedOrigins, origin) || slices.ContainsFunc(g.Sessions.Config.Server.AllowedOrigins, listed)
}

func (g *Gateway) isToken(given string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(g.Token)) == 1
}

func (g *Gateway) hasBearer(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && g.isToken(token)
}

// maySocket takes the token, or a ticket from a local program that is no browser.
func (g *Gateway) maySocket(r *http.Request) bool {
	if g.isToken(r.URL.Query().Get("token")) || g.hasBearer(r) {
		return true
	}
	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	if len(r.Header.Values("Origin")) > 0 || !isLoopbackName(net.JoinHostPort(peer, "0")) {
		return false
	}
	for offered := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if ticket, ok := strings.CutPrefix(strings.TrimSpace(offered), wire.TicketPrefix); ok {
			return g.tickets.redeem(ticket)
		}
	}
	return false
}
