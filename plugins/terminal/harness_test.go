//go:build linux

package terminal_test

import (
	"testing"

	"github.com/sidecar/sidecar/plugins/terminal"
	"github.com/sidecar/sidecar/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, terminal.New) }

func TestSmoke(t *testing.T) {
	h := sdktest.Start(t)
	r := h.Call("terminal", map[string]any{"command": "echo hi; cd /tmp; export A=1; nosuch; exit 3"})
	t.Log(r)
	if !r.Failed || r.Shell.GetDir() != "/tmp" {
		t.Fatal(r)
	}
}
