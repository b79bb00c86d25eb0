//go:build linux

package terminal_test

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk/sdktest"
)

func BenchmarkBareBash(b *testing.B) {
	for b.Loop() {
		cmd := exec.Command("bash", "-c", "true")
		cmd.Env = []string{"PATH=/usr/bin:/bin"} // as small as the plugin's
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
	}
}

func benchmarkCommand(b *testing.B, command string) {
	h := sdktest.Start(b)
	for b.Loop() {
		if result := h.Call("terminal", args{"command": command}); result.Failed {
			b.Fatal(result)
		}
	}
}

func BenchmarkTrue(b *testing.B) { benchmarkCommand(b, "true") }

func BenchmarkFlood(b *testing.B) {
	b.SetBytes(1 << 30)
	benchmarkCommand(b, "yes | head -c 1G")
}

func BenchmarkInterrupt(b *testing.B) {
	h := sdktest.Start(b)
	var total time.Duration
	for b.Loop() {
		ctx, cancel := context.WithTimeout(b.Context(), 30*time.Millisecond)
		if result := h.CallContext(ctx, "terminal", args{"command": "sleep 60"}); !result.Interrupted {
			b.Fatal(result)
		}
		interruptedAt, _ := ctx.Deadline()
		total += time.Since(interruptedAt)
		cancel()
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
}
