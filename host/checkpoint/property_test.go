//go:build unix

package checkpoint

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// editor makes random edits among few names, so that they collide. Many fail, which is fine.
type editor struct {
	*fixture
	*rand.Rand
	serial int
}

func newEditor(x *fixture, seed uint64) *editor {
	return &editor{fixture: x, Rand: rand.New(rand.NewPCG(seed, 0))}
}

// pick returns a path with no symlink above it.
func (e *editor) pick() string {
	path := e.dir
	for range 1 + e.IntN(3) {
		path = filepath.Join(path, string(rune('a'+e.IntN(3))))
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			break
		}
	}
	return path
}

func (e *editor) edit(who string) {
	e.serial++
	path, text := e.pick(), fmt.Sprintf("%s %05d", who, e.serial)
	info, err := os.Lstat(path)
	isLink := err == nil && info.Mode().Type() == os.ModeSymlink
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	switch n := e.IntN(12); {
	case n == 0:
		_ = os.RemoveAll(path)
	case n == 1:
		_ = os.Rename(path, e.pick())
	case n == 2:
		_ = os.RemoveAll(path)
		_ = os.Symlink([]string{"a", "b", "nowhere"}[e.IntN(3)], path)
	case n == 3:
		_ = os.Remove(path)
		_ = os.Mkdir(path, 0o750)
	case n == 4 && !isLink:
		_ = os.Chmod(path, 0o700|os.FileMode(e.IntN(0o100)))
	case n == 5 || isLink:
		_ = os.RemoveAll(path)
		fallthrough
	default:
		_ = os.WriteFile(path, []byte(text), 0o644)
	}
}

func (e *editor) edits(who string, most int) {
	for range e.IntN(most + 1) {
		e.edit(who)
	}
}

func TestRandomEditsAreRestoredUndoneAndNoneOfTheUsersIsLost(t *testing.T) {
	x := newFixture(t)
	keptSome, wroteSome := 0, 0
	for seed := range uint64(32) {
		t.Log("seed", seed)
		x.remove("a", "b", "c")
		e, userEdits := newEditor(x, seed), seed%4 != 0
		e.edits("first", 20)
		start := x.tree()
		hash, _ := x.agent(func() { e.edits("agent", 4) })
		users := map[string]string{} // the user's latest version of each file
		for range 4 {
			if before := x.tree(); userEdits {
				e.edits("user", 2)
				after := x.tree()
				maps.DeleteFunc(users, func(path, _ string) bool { return before[path] != after[path] })
				for path, now := range after {
					if now != before[path] && now[0] != 'd' {
						users[path] = now
					}
				}
			}
			x.agent(func() { e.edits("agent", 4) })
		}
		end := x.tree()

		r := x.restore(hash, Options{})
		restored := x.tree()
		if !userEdits {
			x.sameTree(restored, start)
		}
		for path, version := range users {
			// One that the agent destroyed comes back unless something of the user's is in its way.
			if restored[path] != version && (end[path] == version || !slices.Contains(r.KeptUserEdits, path)) {
				t.Fatalf("the user's %s was %q and is %q; %+v", path, version, restored[path], r)
			}
		}
		for path := range joined(start, end) {
			isFile := func(tree map[string]string) bool { return tree[path] != "" && tree[path][0] != 'd' }
			if (isFile(start) || isFile(restored)) && restored[path] != start[path] && !slices.Contains(r.KeptUserEdits, path) {
				t.Fatalf("%s was %q, is %q and is not listed; %+v", path, start[path], restored[path], r)
			}
			if (isFile(end) || isFile(restored)) && (restored[path] != end[path]) != slices.Contains(slices.Concat(r.Restored, r.Deleted), path) {
				t.Fatalf("%s went from %q to %q; %+v", path, end[path], restored[path], r)
			}
		}
		keptSome, wroteSome = keptSome+min(len(r.KeptUserEdits), 1), wroteSome+min(len(r.Restored), 1)
		x.undo()
		x.sameTree(x.tree(), end)

		all, err := x.Restore(t.Context(), hash, Options{All: true})
		x.must(err)
		if restored = x.tree(); len(all.Failed) == 0 {
			maps.DeleteFunc(restored, func(path, _ string) bool { return start[path] == "" })
			x.sameTree(restored, start)
		}
		x.undo()
		x.sameTree(x.tree(), end)
	}
	if keptSome < 10 || wroteSome < 10 {
		t.Errorf("only %d restores kept and %d wrote anything", keptSome, wroteSome)
	}
}

func joined(a, b map[string]string) map[string]string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

// recorded returns what a folder's store believes, in a form that two stores can compare.
func recorded(f *Folder) map[string]string {
	tree := map[string]string{}
	var (
		dir, name, sum string
		s              state
	)
	f.db.each("SELECT dir, name, state, coalesce(hex(sum), '') FROM entries LEFT JOIN contents ON id = state >> 16", nil,
		func() { tree[join(dir, name)] = fmt.Sprint(s.kind(), s.mode(), " ", sum) }, &dir, &name, &s, &sum)
	return tree
}

// walker returns the fixture's project in a second store that gets no notifications.
func (x *fixture) walker() *Folder {
	s := openStore(x.TempDir(), x.bounds)
	x.Cleanup(s.Close)
	f, _, err := s.Folder(x.dir)
	x.must(err)
	f.scanner.walkOnly = true
	return f
}

func (x *fixture) needNotifications() {
	x.must(x.Warm(x.Context()))
	if !x.scanner.watcher.working() {
		x.Skip("this system or file system has no notifications")
	}
}

func TestNotificationsAndWalksAgree(t *testing.T) {
	x := newFixture(t, func(l *Limits) { l.MaxFileBytes = 100 })
	x.needNotifications()
	walker, e := x.walker(), newEditor(x, 1)
	away, walks := filepath.Join(x.base, "away"), 0
	const rounds = 300
	for round := range rounds {
		calls := [2]*Call{}
		for i, f := range []*Folder{x.Folder, walker} {
			var err error
			calls[i], err = f.Begin(t.Context(), "", Turn{})
			x.must(err)
		}
		walked := x.scanner.walked
		for range 1 + e.IntN(6) {
			switch path := e.pick(); e.IntN(24) {
			case 0:
				rules := []string{"", "a\n", "b/\n", "/c\n", "*\n!a\n", "a/b\n", "!a\n"}
				_ = os.WriteFile(filepath.Join(filepath.Dir(path), rulesFile), []byte(rules[e.IntN(len(rules))]), 0o644)
			case 1, 2:
				_ = os.Remove(filepath.Join(filepath.Dir(path), rulesFile))
			case 3:
				x.must(os.RemoveAll(away))
				_ = os.Rename(path, away)
			case 4:
				_ = os.WriteFile(filepath.Join(away, "c"), fmt.Append(nil, round), 0o644)
				_ = os.Rename(away, path)
			case 5:
				other := e.pick()
				x.must(os.RemoveAll(away))
				_, _, _ = os.Rename(path, away), os.Rename(other, path), os.Rename(away, other)
			case 6:
				_ = os.Link(path, e.pick())
			case 7:
				_ = os.Remove(path)
				_ = os.WriteFile(path, []byte(strings.Repeat("x", 101+round)), 0o644)
			default:
				e.edit("any")
			}
		}
		notified, err := calls[0].End(t.Context())
		x.must(err)
		found, err := calls[1].End(t.Context())
		x.must(err)
		x.equal(notified, found)
		x.sameTree(recorded(x.Folder), recorded(walker))
		if x.scanner.walked != walked {
			walks++
		}
	}
	if walks > rounds/4 || !x.scanner.watcher.working() {
		t.Errorf("%d of %d scans were walks, so notifications were hardly compared", walks, rounds)
	}
}
