package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/policy"
)

func TestOlderKernelsSayWhatTheyLeaveOpen(t *testing.T) {
	for abi, want := range map[int]string{
		2:  "landlock (ABI 2): files; this kernel cannot limit truncation, signals, Unix sockets, TCP, UDP",
		6:  "landlock (ABI 6): files, signals, TCP; this kernel cannot limit Unix sockets, UDP",
		11: "landlock (ABI 11): files, signals, Unix sockets, TCP, UDP",
	} {
		if got := describe(abi, true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	home := b.TempDir()
	project := filepath.Join(home, "project")
	if err := os.MkdirAll(filepath.Join(project, ".git"), 0o700); err != nil {
		b.Fatal(err)
	}
	env := map[string]string{"HOME": home, "PATH": os.Getenv("PATH")}
	scope := policy.Scope{Project: project, Dir: project, Home: home, HostHome: filepath.Join(home, ".sidecar"), Env: env}
	s := New(config.Sandbox{Enabled: true}, scope.HostHome, home)
	call := Call{Command: "make", Scope: scope, Analysis: policy.Command("make", scope), Caches: FindCaches(env)}
	for b.Loop() {
		s.Plan(call)
	}
}
