package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/tests/harness"
)

func TestTypeScriptSDK(t *testing.T) {
	t.Parallel()
	node := harness.Node(t)
	files, _ := filepath.Glob("node/*.test.js")
	if len(files) == 0 {
		t.Fatal("there are no tests in tests/node")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".test.js"), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), node, "--test", "--test-reporter=spec", "--test-timeout=240000", file)
			cmd.Env = append(os.Environ(), "SIDECAR_BINARY="+harness.Binary)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

// The script does its own rounds and prints its own figures.
func BenchmarkTypeScriptSDK(b *testing.B) {
	node := harness.Node(b)
	self, err := os.Executable()
	harness.Must(b, err)
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), node, "node/bench.js", self, noopArgument)
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "SIDECAR_BINARY="+harness.Binary), os.Stdout, os.Stderr
		harness.Must(b, cmd.Run())
	}
}
