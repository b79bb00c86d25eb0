package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Repo is the repository's root, as seen from the tests.
const Repo = ".."

var buildSDK = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("npm", "run", "build", "--workspace", "sdk/ts", "--workspace", "examples/notes")
	cmd.Dir = Repo
	return cmd.CombinedOutput()
})

// Node returns node's path, once sdk/ts and its example are built from their sources.
// Without node or the packages the test is skipped, or in CI fails.
func Node(t testing.TB) string {
	t.Helper()
	node := Need(t, "node")
	if _, err := os.Stat(filepath.Join(Repo, "node_modules")); err != nil && os.Getenv("CI") != "" {
		t.Fatal("node_modules is missing; run `npm ci`")
	} else if err != nil {
		t.Skip("node_modules is missing; run `npm ci`")
	}
	for _, dir := range []string{"sdk/ts/src", "clients/web/src", "examples/notes/src", "tests/node"} {
		// Go's test cache sees only the files that this process looks at.
		Must(t, filepath.Walk(filepath.Join(Repo, dir), func(_ string, _ fs.FileInfo, err error) error { return err }))
	}
	if output, err := buildSDK(); err != nil {
		t.Fatalf("building the TypeScript: %v\n%s", err, output)
	}
	return node
}
