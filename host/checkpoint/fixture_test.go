//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var testLimits = Limits{MaxFileBytes: 10 << 20, MaxFiles: 200_000, Keep: 50, MaxStoreBytes: 2 << 30, MaxAge: 30 * 24 * time.Hour}

// fixture is a project in a temporary folder, with a store beside it.
type fixture struct {
	testing.TB
	*Folder
	base, dir string
	bounds    Limits
}

func newFixture(t testing.TB, adjust ...func(*Limits)) *fixture {
	x := &fixture{TB: t, base: resolve(t.TempDir()), bounds: testLimits}
	x.dir = filepath.Join(x.base, "project")
	for _, change := range adjust {
		change(&x.bounds)
	}
	x.must(os.Mkdir(x.dir, 0o755))
	x.reopen()
	return x
}

func openStore(base string, l Limits) *Store {
	return NewStore(filepath.Join(base, "st?re #1"), filepath.Join(base, "home", "me"), []string{filepath.Join(base, "project", ".sidecar")}, l)
}

func (x *fixture) reopen() {
	if x.Folder != nil {
		x.store.Close()
	}
	s := openStore(x.base, x.bounds)
	x.Cleanup(s.Close)
	f, _, err := s.Folder(x.dir)
	x.must(err)
	x.Folder = f
}

func (x *fixture) must(err error) {
	if err != nil {
		x.Helper()
		x.Fatal(err)
	}
}

func (x *fixture) path(name string) string { return filepath.Join(x.dir, name) }

// put takes pairs of name and content.
func (x *fixture) put(pairs ...string) {
	x.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		x.must(os.MkdirAll(filepath.Dir(x.path(pair[0])), 0o755))
		x.must(os.WriteFile(x.path(pair[0]), []byte(pair[1]), 0o644))
	}
}

func (x *fixture) remove(names ...string) {
	for _, name := range names {
		x.must(os.RemoveAll(x.path(name)))
	}
}

// holds takes pairs of name and content, which is "-" for no file.
func (x *fixture) holds(pairs ...string) {
	x.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		data, err := os.ReadFile(x.path(pair[0]))
		if os.IsNotExist(err) {
			data = []byte("-")
		}
		if string(data) != pair[1] {
			x.Errorf("%s holds %.80q (%v), want %.80q", pair[0], data, err, pair[1])
		}
	}
}

// agent runs work as a call, and returns the checkpoint before it and its changes.
func (x *fixture) agent(work func()) (string, []Change) {
	x.Helper()
	call, err := x.Begin(x.Context(), "before terminal", Turn{})
	x.must(err)
	hash := x.list()[0].Hash
	work()
	changes, err := call.End(x.Context())
	x.must(err)
	return hash, changes
}

func (x *fixture) list() []Checkpoint {
	x.Helper()
	list, err := x.List()
	x.must(err)
	return list
}

func (x *fixture) create() string {
	x.Helper()
	c, err := x.Create(x.Context(), "by hand")
	x.must(err)
	return c.Hash
}

func (x *fixture) restore(hash string, o Options) Restored {
	x.Helper()
	r, err := x.Restore(x.Context(), hash, o)
	x.must(err)
	if len(r.Failed) > 0 {
		x.Fatalf("failed: %v", r.Failed)
	}
	return r
}

func (x *fixture) undo() Restored {
	x.Helper()
	return x.restore(x.list()[0].Hash, Options{})
}

// equal compares by appearance, so that a list can be given as text.
func (x *fixture) equal(got, want any) {
	x.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		x.Errorf("got  %v\nwant %v", got, want)
	}
}

func (x *fixture) refused(err error, words string) {
	x.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		x.Errorf("got the error %v, want one with %q", err, words)
	}
}

// tree reads the project without the engine: each path's mode and content.
func (x *fixture) tree() map[string]string {
	tree := map[string]string{}
	x.must(filepath.WalkDir(x.dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == x.dir {
			return err
		}
		info, err := d.Info()
		x.must(err)
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(path)
		} else if target, err := os.Readlink(path); err == nil {
			data = []byte(target)
		}
		tree[path[len(x.dir)+1:]] = info.Mode().String() + " " + string(data)
		return err
	}))
	return tree
}

func (x *fixture) sameTree(got, want map[string]string) {
	x.Helper()
	for _, path := range slices.Sorted(maps.Keys(joined(got, want))) {
		if got[path] != want[path] {
			x.Errorf("%q is %.80q, want %.80q", path, got[path], want[path])
		}
	}
	if x.Failed() {
		x.FailNow()
	}
}
