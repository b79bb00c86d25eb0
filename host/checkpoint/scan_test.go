//go:build unix

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestACallAddsACheckpointOnlyAfterAChange(t *testing.T) {
	x := newFixture(t)
	x.put("a", "0")
	x.must(x.Warm(t.Context()))
	x.equal(len(x.list()), 0)
	x.agent(func() {})
	x.agent(func() { x.put("a", "0", "node_modules/m", "m", ".git/index", "i", ".sidecar/state", "s") })
	_, changes := x.agent(func() { x.put("a", "1") })
	x.equal(changes, "[{a modified}]")
	x.equal(len(x.list()), 1)
	x.agent(func() {})
	x.create()
	list := x.list()
	x.equal([]bool{list[0].Manual, list[1].Manual, list[2].Manual}, "[true false false]")
	x.reopen()
	x.equal(x.list(), list)
}

func TestARewriteWithTheSameSizeAndTimeIsSeen(t *testing.T) {
	x := newFixture(t)
	x.scanner.walkOnly = true
	for i := range 20 {
		x.put("a", "old")
		x.must(os.Chtimes(x.path("a"), time.Unix(1, 0), time.Unix(1, 0)))
		for st, _ := lstat(x.path("a")); i == 0 && st.racy(time.Now()); { // once with a stamp that is trusted
			time.Sleep(10 * time.Millisecond)
		}
		_, changes := x.agent(func() {
			x.put("a", "new")
			x.must(os.Chtimes(x.path("a"), time.Unix(1, 0), time.Unix(1, 0)))
		})
		x.equal(changes, "[{a modified}]")
	}
}

func TestWritesThatNotificationsEasilyMiss(t *testing.T) {
	x := newFixture(t)
	x.put("mapped", "0", "../twin", "0", "one", "0", "two", "0", "last", "0", "d/f", "0")
	x.must(os.Link(x.path("../twin"), x.path("linked")))
	x.needNotifications()
	seen := func(want string, work func()) {
		t.Helper()
		_, changes := x.agent(work)
		x.equal(changes, want)
	}
	seen("[{mapped modified}]", func() {
		f, err := os.OpenFile(x.path("mapped"), os.O_RDWR, 0)
		x.must(err)
		memory, err := syscall.Mmap(int(f.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED)
		x.must(errors.Join(err, f.Close()))
		memory[0] = '1'
		x.must(syscall.Munmap(memory))
	})
	seen("[{linked modified}]", func() { x.put("../twin", "1") })
	seen("[{alias added} {one modified}]", func() {
		x.must(os.Link(x.path("one"), x.path("alias")))
		x.put("alias", "1")
	})
	seen("[{d/f deleted} {e/f added}]", func() { x.must(os.Rename(x.path("d"), x.path("e"))) })
	seen("[{e/f modified}]", func() { x.put("e/f", "1") })
	seen("[{last modified}]", func() {
		limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
		x.must(err)
		n, err := strconv.Atoi(strings.TrimSpace(string(limit)))
		x.must(err)
		for i := range n + 1 { // alternating, because equal neighbours are merged
			x.must(os.Chmod(x.path([]string{"two", "mapped"}[i%2]), 0o644))
		}
		x.put("last", "1")
	})
	x.remove("alias", "e", "linked", "mapped", "one", "two")
	seen("[{last modified}]", func() {
		x.must(os.Rename(x.dir, x.dir+".old"))
		x.put("last", "in a new folder")
	})
}

func TestSessionsShareAFolderAndTheirCallsOverlap(t *testing.T) {
	x := newFixture(t)
	x.must(os.Symlink(x.dir, x.path("../alias")))
	other, release, err := x.store.Folder(x.path("../alias"))
	x.must(err)
	defer release()
	x.equal(other == x.Folder, true)

	hash, changes := x.agent(func() {
		x.put("a", "1")
		_, inner := x.agent(func() { x.put("b", "1") })
		x.equal(inner, "[{b added}]")
		x.put("c", "1")
	})
	x.equal(changes, "[{a added} {b added} {c added}]")
	var sessions sync.WaitGroup
	for i := range 4 {
		sessions.Go(func() {
			for j := range 5 {
				call, err := other.Begin(t.Context(), "", Turn{})
				if err == nil {
					err = os.WriteFile(x.path(fmt.Sprint(i, "-", j)), nil, 0o644)
					_, endErr := call.End(t.Context())
					_, listErr := other.List()
					err = errors.Join(err, endErr, listErr)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	sessions.Wait()
	x.equal(len(x.restore(hash, Options{}).Deleted), 23)
}

func TestACallThatNeverEndedLosesNobodysWork(t *testing.T) {
	for _, restart := range []bool{false, true} {
		x := newFixture(t)
		x.put("deleted", "0", "edited", "0")
		hash := x.create()
		call, err := x.Begin(t.Context(), "", Turn{})
		x.must(err)
		x.remove("deleted")
		x.put("edited", "by whom?", "added", "by whom?")
		if restart {
			x.reopen()
		} else {
			stopped, stop := context.WithCancel(t.Context())
			stop()
			_, err = call.End(stopped)
			x.equal(err, context.Canceled)
		}
		r := x.restore(hash, Options{})
		x.equal(r.Restored, "[deleted]")
		x.equal(r.KeptUserEdits, "[added edited]")
		x.remove("added") // the doubt is over
		x.equal(x.restore(hash, Options{}).Restored, "[]")
	}
}

func TestCoversSaysWhyNot(t *testing.T) {
	x := newFixture(t, func(l *Limits) { l.MaxFileBytes = 100 })
	x.put(".gitignore", "*.log\nout/\n!/lib/node_modules/\n", "src/a", "", "src/.gitignore", "local\n", "big/file", strings.Repeat("x", 101), "sub/.git/HEAD", "", "logs/a.log", "")
	x.must(os.Symlink(x.base, x.path("exit")))
	for path, want := range map[string]string{
		"src": "", "src/a": "", "new/deep/file": "", "local": "", "exit": "", "lib/node_modules/m": "",
		"src/local": "ignored", "new.log": "ignored", "out/new": "ignored", "node_modules/m": "ignored", ".sidecar/.env": "ignored",
		"big/file": "too large", "big": "holds big/file, which is too large", "logs": "holds logs/a.log, which is ignored",
		"../x": "outside the project", "exit/x": "outside the project", "sub/.git/HEAD": "inside .git", "sub": "holds sub/.git, which is never restored",
		".": "holds big/file, which is too large",
	} {
		x.equal(path+": "+x.Covers(x.path(path)), path+": "+want)
	}
}

func TestDiffIsInGitsFormat(t *testing.T) {
	x := newFixture(t)
	x.put("a", "one\ntwo\n", "bin", "\x00", "gone", "x\n", "run", "")
	hash := x.create()
	x.put("a", "one\n2\n3\n", "bin", "\x00\x01", "new\nline", "y\n")
	x.remove("gone")
	x.must(os.Chmod(x.path("run"), 0o755))
	stat, diff, err := x.Diff(t.Context(), hash)
	x.must(err)
	x.equal(stat, ` a           | 3 ++-
 bin         | Bin
 gone        | 1 -
 "new\nline" | 1 +
 run         | 0
 5 files changed, 3 insertions(+), 2 deletions(-)
`)
	for _, part := range []string{
		"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n", "Binary files a/bin and b/bin differ\n",
		"deleted file mode 100644\n--- a/gone\n+++ /dev/null\n", "+++ \"b/new\\nline\"\n", "old mode 100644\nnew mode 100755\n",
	} {
		if !strings.Contains(diff, part) {
			t.Errorf("%q is missing from\n%s", part, diff)
		}
	}
	for i := range maxDiffFiles {
		x.put(fmt.Sprint("many/", i), strings.Repeat("a long line", 300)+"\n")
	}
	stat, diff, err = x.Diff(t.Context(), hash)
	x.must(err)
	x.equal(len(diff) < maxDiffBytes+100 && strings.HasSuffix(diff, "left out]\n") && strings.Contains(stat, "and 5 more"), true)
}
