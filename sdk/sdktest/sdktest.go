// Package sdktest runs a plugin as a real subprocess, over the real protocol,
// for the plugin's own tests. There is no gate: every call runs.
//
//	func TestMain(m *testing.M) { sdktest.Main(m, newPlugin) }
//
//	func TestGreets(t *testing.T) {
//		host := sdktest.Start(t)
//		result := host.Call("greet", map[string]any{"name": "Ada"})
//		...
//	}
package sdktest

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const serveArgument = "serve-plugin-under-test"

// Main lets the test binary double as the plugin. Call it from TestMain.
func Main(m *testing.M, newPlugin func() *sdk.Plugin) {
	if len(os.Args) == 2 && os.Args[1] == serveArgument {
		newPlugin().Serve()
	}
	os.Exit(m.Run())
}

// Host stands in for the sidecar host. Change its fields between calls to
// change what the plugin is given.
type Host struct {
	*launch.Process
	// Context is copied into every call. It starts with one session, a
	// temporary project and an environment of PATH and a temporary HOME.
	Context *pluginpb.Call
	// Handler receives live output and callbacks.
	Handler launch.Handler

	t        testing.TB
	manifest *pluginpb.Manifest
}

// Start launches the plugin that was given to [Main], and stops it when the test ends.
func Start(t testing.TB) *Host {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home, scratch := t.TempDir(), t.TempDir()
	cmd := exec.Command(self, serveArgument)
	cmd.Env = append(os.Environ(), "HOME="+home)
	log := hclog.New(&hclog.LoggerOptions{Level: hclog.Warn})
	process, err := launch.Start(t.Context(), "plugin", cmd, "", log)
	if err != nil {
		t.Fatalf("starting the plugin (does TestMain call sdktest.Main?): %v", err)
	}
	t.Cleanup(process.Stop)
	manifest, err := process.GetManifest(t.Context(), &pluginpb.Empty{})
	if err != nil {
		t.Fatalf("reading the manifest: %v", err)
	}
	return &Host{Process: process, t: t, manifest: manifest, Context: &pluginpb.Call{
		Id: "call", SessionId: "session", Project: project, Dir: project, ScratchDir: scratch,
		Env: [][]byte{[]byte("PATH=" + os.Getenv("PATH")), []byte("HOME=" + home)},
	}}
}

// Call runs a tool. The test fails if the exchange breaks, not if the tool does.
func (h *Host) Call(tool string, args any) *sdk.Result {
	h.t.Helper()
	return h.CallContext(h.t.Context(), tool, args)
}

// CallContext is [Host.Call] with a context whose end interrupts the call.
func (h *Host) CallContext(ctx context.Context, tool string, args any) *sdk.Result {
	h.t.Helper()
	result, err := h.Run(ctx, h.Request(tool, args), h.Handler)
	if err != nil {
		h.t.Fatalf("calling %s: %v", tool, err)
	}
	return result
}

// Decode unmarshals a JSON result into target.
func (h *Host) Decode(result *sdk.Result, target any) {
	h.t.Helper()
	if err := json.Unmarshal([]byte(result.Json), target); err != nil {
		h.t.Fatalf("result %v: %v", result, err)
	}
}
