//go:build linux

package tests

import (
	"fmt"
	"testing"

	"github.com/sidecar/sidecar/sdk/wire"
	. "github.com/sidecar/sidecar/tests/harness"
)

const appsKey = "a-key-that-only-the-app-has"

func TestSwitchingModelsKeepsAClientsKeyWithItsVendor(t *testing.T) {
	t.Parallel()
	w, vendor := NewWorld(t), NewVendor(t)
	w.Env = append(w.Env, "ANTHROPIC_BASE_URL="+vendor.URL)
	h := w.Serve()
	s := h.Create(wire.CreateParams{Provider: "anthropic", Model: "large", APIKey: appsKey})
	s.Slash("model small")
	completeTurn(s, "one")
	Equal(t, "requests to each", fmt.Sprint(len(vendor.Requests()), len(h.Model.Requests())), "1 0")

	s.Mutate("model", Args{"model": "other", "provider": "openai"})
	s.Submit("two")
	Await(s.Client, wire.KeyRequired)
	Do(s.Client, wire.SessionSetKey, wire.KeyParams{SessionRef: s.SessionRef, APIKey: "the-second-vendors-key"})
	s.End()
	Equal(t, "the key", h.Model.Last().Authorization, "Bearer the-second-vendors-key")
}
