package relay

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
)

func TestWhyAnAnswerFailedFitsARefusalWhole(t *testing.T) {
	for want, serve := range map[string]http.HandlerFunc{
		"refused; check that it runs": nil,
		"not the runs protocol":       func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"refused the key":             func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
	} {
		remote := httptest.NewServer(serve)
		t.Cleanup(remote.Close)
		if serve == nil {
			remote.Close()
		}
		err := Run{Gateway{URL: remote.URL}, "run"}.Answer(t.Context(), "a", wire.Once, "")
		if got := wire.Refuse(wire.GatewayApprovalRelayFailed, "the answer may not have arrived: %v", err).Error(); !strings.Contains(got, want) || strings.Contains(got, "…") {
			t.Errorf("got %q; want %q, and nothing cut", got, want)
		}
	}
}
