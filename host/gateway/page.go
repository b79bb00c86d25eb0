package gateway

import (
	"net/http"
	"time"

	"github.com/sidecar/sidecar/clients/web"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// linkLife allows for a browser's cold start, or for copying the link by hand.
	linkLife     = 2 * time.Minute
	maxCodeBytes = 1 << 10

	// With no trusted types, the browser refuses to turn any string into markup or code.
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

func (g *Gateway) addPageRoutes(routes *http.ServeMux) {
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { g.servePageFile(w, r, "index.html", "text/html") })
	// The types are spelled out because Windows' registry can give wrong ones.
	for name, kind := range map[string]string{
		"page.js": "text/javascript", "capture.js": "text/javascript", "page.css": "text/css", "icon.svg": "image/svg+xml",
	} {
		routes.HandleFunc("GET /static/"+name, func(w http.ResponseWriter, r *http.Request) { g.servePageFile(w, r, name, kind) })
	}
	routes.HandleFunc("POST /api/web/token", g.serveToken)
}

// servePageFile asks for no credential: the files hold no secret.
func (g *Gateway) servePageFile(w http.ResponseWriter, r *http.Request, name, kind string) {
	if refused := g.admit(r, func(*http.Request) bool { return true }); refused != nil {
		refused.write(w)
		return
	}
	header := w.Header()
	header.Set("Content-Type", kind+"; charset=utf-8")
	header.Set("Content-Security-Policy", pagePolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	http.ServeFileFS(w, r, web.Files, "static/"+name)
}

// serveToken exchanges a link's code. It sends no CORS header, so only the page itself can read the answer.
func (g *Gateway) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxCodeBytes)
	if refused := g.admit(r, func(r *http.Request) bool { return g.codes.redeem(r.PostFormValue("code")) }); refused != nil {
		refused.write(w)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"token": g.Token})
}

func (r *request) webLink(wire.None) (wire.Link, error) {
	code, err := r.codes.issue(linkLife)
	if err != nil {
		return wire.Link{}, wire.Refuse(wire.QueueFull, "%v", err)
	}
	return wire.Link{URL: r.address.Local + "/#code=" + code, ExpiresIn: int(linkLife.Seconds())}, nil
}
