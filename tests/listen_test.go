package tests

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"nhooyr.io/websocket"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const (
	strongToken = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"
	withTLS     = "tls_cert = \"cert.pem\"\ntls_key = \"key.pem\"\n"
)

// servingWorld has a token, and a certificate for example.com and 127.0.0.1 that the client trusts.
func servingWorld(t *testing.T, token, settings string) (*World, *http.Client) {
	w, source := NewWorld(t), httptest.NewTLSServer(nil)
	defer source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	Must(t, err)
	w.Write(w.Home+"/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw})))
	w.Write(w.Home+"/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.Env = append(w.Env, "SIDECAR_TOKEN="+token)
	w.Configure("[server]\n%s", settings)
	roots := x509.NewCertPool()
	roots.AddCert(source.Certificate())
	return w, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// knock returns the status of a request with the token, under a name and from an origin.
func knock(t *testing.T, caller *http.Client, url, host, origin string) int {
	request, err := http.NewRequestWithContext(t.Context(), "GET", url+"/v1/capabilities", nil)
	Must(t, err)
	request.Host = host
	request.Header.Set("Authorization", "Bearer "+strongToken)
	if origin != "" {
		request.Header.Set("Origin", origin)
	}
	response, err := caller.Do(request)
	Must(t, err)
	_ = response.Body.Close()
	return response.StatusCode
}

func servesLocalCommands(t *testing.T, h *Host) {
	c, err := client.Attach(t.Context(), h.Home)
	Must(t, err)
	defer c.Close()
	link, err := client.Call(t.Context(), c, wire.WebLink, wire.None{})
	Must(t, err)
	Contains(t, link.URL, "http://127.0.0.1:", h.URL+"/#code=")
	Equal(t, "a turn at the ready line's URL", h.Session().Turn("hello").Text, "done")
}

func TestAWrongSetUpForOtherMachinesIsRefused(t *testing.T) {
	t.Parallel()
	const beyond = "listen = \"192.0.2.1:8642\"\n" // no machine has this address, so it cannot be bound
	for _, c := range []struct{ token, settings, want string }{
		{"", beyond, "openssl rand -hex 32` makes, and set server.tls_cert"},
		{strongToken, beyond, "server.behind_proxy = true"},
		{strongToken[:31], beyond + withTLS, "SIDECAR_TOKEN to at least 32"},
		{strings.Repeat("ab", 32), beyond + "behind_proxy = true", "SIDECAR_TOKEN"},
		{"", `allowed_hosts = ["agent.example.com"]`, "SIDECAR_TOKEN"},
		{strongToken, `allowed_hosts = ["https://agent.example.com"]`, "no scheme"},
		{strongToken, `tls_cert = "cert.pem"`, "set both"},
		{strongToken, "tls_cert = \"cert.pem\"\ntls_key = \"cert.pem\"", "its own key"},
		{strongToken, "tls_cert = \"cert.pem\"\ntls_key = \"-----BEGIN secret\"", "must name files"},
		{"", `runs_dir = "missing"`, "server.runs_dir"},
	} {
		w, _ := servingWorld(t, c.token, c.settings)
		outcome := w.Run("", "serve")
		Equal(t, "exit code, stdout and lines", fmt.Sprint(outcome.Code, outcome.Stdout, strings.Count(outcome.Stderr, "\n")), "11")
		Contains(t, outcome.Stderr, c.want)
	}
	w, _ := servingWorld(t, "", beyond)
	Contains(t, w.Run("", "run", "hello").Stdout, "done") // a host started in passing stays on loopback
}

func TestTLSAndAProxysName(t *testing.T) {
	t.Parallel()
	w, caller := servingWorld(t, strongToken, withTLS+`allowed_hosts = ["Agent.test"]`)
	h := w.Serve()
	Contains(t, h.PublicURL, "https://127.0.0.1:")
	for _, c := range []struct {
		url, host, origin string
		want              int
	}{
		{h.PublicURL, "", "", 200},
		{h.PublicURL, "example.com:8642", "https://example.com:8642", 200},
		{h.PublicURL, "example.com", "http://example.com", 403},
		{h.PublicURL, "example.com", "https://other.test", 403},
		{h.PublicURL, "other.test", "", 403},
		{h.URL, "agent.test", "https://agent.test", 200},
		{h.URL, "other.test", "https://other.test", 403},
		{h.URL, "192.0.2.1", "", 403},
	} {
		Equal(t, fmt.Sprint(c), knock(t, caller, c.url, c.host, c.origin), c.want)
	}
	socket, _, err := websocket.Dial(t.Context(), h.PublicURL+wire.Path+"?token="+strongToken, &websocket.DialOptions{HTTPClient: caller})
	Must(t, err)
	_, ready, _ := socket.Read(t.Context())
	_ = socket.CloseNow()
	Contains(t, string(ready), "gateway.ready")
	servesLocalCommands(t, h)
}

func TestListeningOnEveryAddress(t *testing.T) {
	t.Parallel()
	if !InOwnNamespace(t, "net", "ip link set lo up") {
		return
	}
	for settings, scheme := range map[string]string{withTLS: "https", "behind_proxy = true": "http"} {
		w, caller := servingWorld(t, strongToken, settings)
		h := w.Serve("--listen", "0.0.0.0:0")
		Contains(t, h.PublicURL, scheme+"://0.0.0.0:")
		url := strings.Replace(h.PublicURL, "0.0.0.0", "127.0.0.1", 1)
		Equal(t, "by address", knock(t, caller, url, "192.0.2.1:8642", ""), 200)
		Equal(t, "by a foreign name", knock(t, caller, url, "other.test", ""), 403)
		Equal(t, "from a foreign origin", knock(t, caller, url, "192.0.2.1", "https://other.test"), 403)
		servesLocalCommands(t, h)
	}
}
