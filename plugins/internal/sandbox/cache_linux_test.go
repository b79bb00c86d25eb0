package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sidecar/sidecar/sdk"
)

func TestARulesetIsKeptUntilWhatItWasBuiltFromChanges(t *testing.T) {
	if abi() < 2 {
		t.Skip("this kernel has no Landlock")
	}
	for name, c := range map[string]struct {
		made  string
		stale bool
	}{
		"a file in the project":   {"project/new", false},
		"a file in a hidden tree": {"home/.ssh/new", false},
		"a hidden tree's sibling": {"home/new", true},
		"a new credential":        {"home/.config/gh", true},
		"a missing writable root": {"project/cache", true},
	} {
		root := t.TempDir()
		at := func(path string) string { return filepath.Join(root, path) }
		mkdir := func(path string) {
			if err := os.MkdirAll(at(path), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		for _, dir := range []string{"project", "home/.ssh", "home/.config"} {
			mkdir(dir)
		}
		time.Sleep(2 * clockTick) // what has just changed is never trusted
		r, err := build(&sdk.Sandbox{Hidden: []string{at("home/.ssh"), at("home/.config/gh")}, Writable: []string{at("project"), at("project/cache")}})
		if err != nil {
			t.Fatal(err)
		}
		r.close()
		for w := range r.seen {
			if len(w.path) < len(root) {
				delete(r.seen, w) // other programs change the temp folder
			}
		}
		if mkdir(c.made); r.seen.current() == c.stale {
			t.Errorf("%s: stale is %v", name, !c.stale)
		}
	}
}

func BenchmarkCachedRuleset(b *testing.B) {
	home, err := os.UserHomeDir()
	if err != nil || abi() < 2 {
		b.Skip("needs a home and Landlock")
	}
	limits := &sdk.Sandbox{Hidden: []string{"/etc/shadow"}}
	for i := range 30 { // about as many as a host sends
		limits.Hidden = append(limits.Hidden, fmt.Sprintf("%s/.key%d", home, i), fmt.Sprintf("%s/.config/%d/key", home, i))
		limits.Writable = append(limits.Writable, fmt.Sprintf("%s/.cache/%d", home, i))
	}
	for b.Loop() {
		file, err := Ruleset(limits)
		if err != nil {
			b.Fatal(err)
		}
		_ = file.Close()
	}
}
