// Package harness runs the built binary for black-box tests: a real host, real
// plugin processes, real SQLite and real sockets. Only the model is scripted.
package harness

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

// Binary is the path of the built sidecar.
var Binary string

// BuiltVariable hands Binary to a test that starts itself again.
const BuiltVariable = "SIDECAR_TEST_BINARY"

// Main builds the binary, with the race detector if the tests have it, and runs them.
func Main(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == puppetArgument {
		servePuppet()
	}
	// The tests mostly wait for other processes, so few cores still carry several. The command line can say otherwise.
	_ = flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0))))
	if Binary = os.Getenv(BuiltVariable); Binary != "" {
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "sidecar-build")
	if err != nil {
		panic(err)
	}
	Binary = filepath.Join(dir, "sidecar")
	args := []string{"build", "-o", Binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	code := 1
	if output, err := exec.Command("go", append(args, "github.com/sidecar/sidecar")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building sidecar: %v\n%s", err, output)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// Need returns a system program's path. Without it the test is skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", program)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
	return path
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test, and goes on, unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

// Contains fails the test, and goes on, unless text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.2000s", part, text)
		}
	}
}

// Lacks fails the test, and goes on, if text holds any part.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in: %.2000s", part, text)
		}
	}
}

// Eventually waits for something that sends no event, such as a process's end.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// Receive waits for a value.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("waited in vain for %s", what)
	}
	return value
}

func patient() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), Patience)
}
