//go:build unix

package checkpoint

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestRestoreIsExactAndCanBeUndone(t *testing.T) {
	x := newFixture(t)
	odd := "sp ace/-\"é\n*\\"
	x.put("crlf", "a\r\nb\r\n", "binary", "\x00\xff\x01", "empty", "", odd, "odd", "run", "#!", "to-folder", "f",
		"to-file/deep/x", "x", "locked/in", "in", "long", strings.Repeat("text ", 100_000))
	_ = os.WriteFile(x.path("latin\xe9"), []byte("not every file system takes this name"), 0o644)
	x.must(errors.Join(os.Chmod(x.path("run"), 0o750|os.ModeSetuid), os.Symlink("../nowhere", x.path("link")),
		os.Mkdir(x.path("hollow"), 0o710), os.Chmod(x.path("locked"), 0o555), syscall.Mkfifo(x.path("fifo"), 0o600)))
	t.Cleanup(func() { _ = os.Chmod(x.path("locked"), 0o755) })
	before := x.tree()
	hash, _ := x.agent(func() {
		x.remove("binary", "empty", "sp ace", "to-folder", "to-file", "link", "hollow", "long")
		_ = os.Remove(x.path("latin\xe9"))
		x.put("crlf", "a\nb\n", "to-folder/y", "y", "to-file", "f", "link", "plain", "locked/in", "changed", "new/deep/z", "z")
		x.must(os.Chmod(x.path("run"), 0o600))
	})
	after := x.tree()

	preview := x.restore(hash, Options{DryRun: true})
	x.sameTree(x.tree(), after)
	x.equal(len(x.list()), 1)
	r := x.restore(hash[:8], Options{})
	x.sameTree(x.tree(), before)
	x.equal(r, preview)
	x.equal(r.Deleted, "[new/deep/z to-file to-folder/y]")
	x.equal(x.list()[0].Message, "pre-rollback snapshot (restoring to "+hash[:8]+")")

	x.reopen()
	x.equal(x.undo().UndidRestore, true)
	x.sameTree(x.tree(), after)
	x.undo()
	x.sameTree(x.tree(), before)
}

func TestRestoreKeepsWhatTheUserChanged(t *testing.T) {
	x := newFixture(t)
	x.put("agents", "0", "users", "0", "user-last", "0", "user-first", "0", "written-deleted", "0", "deleted", "0")
	hash, changes := x.agent(func() { x.put("agents", "a", "user-last", "a", "written-deleted", "a", "made/a", "a", "adopted", "a") })
	x.equal(changes, "[{adopted added} {agents modified} {made/a added} {user-last modified} {written-deleted modified}]")
	x.put("users", "u", "user-last", "u", "user-first", "u", "made/u", "u", "adopted", "u")
	x.remove("written-deleted", "deleted")
	x.agent(func() { x.put("user-first", "u, then a") })

	r := x.restore(hash, Options{})
	x.holds("agents", "0", "users", "u", "user-last", "u", "user-first", "u", "written-deleted", "0", "deleted", "-", "made/a", "-", "made/u", "u", "adopted", "u")
	x.equal(r.KeptUserEdits, "[adopted deleted made/u user-first user-last users]")
	x.equal(r.Restored, "[agents user-first written-deleted]")

	x.undo()
	r = x.restore(hash, Options{All: true})
	x.holds("users", "0", "user-last", "0", "user-first", "0", "deleted", "0", "made/a", "-", "made/u", "u", "adopted", "-")
	x.equal(r.KeptUserEdits, "[]")

	x.undo()
	x.restore(hash, Options{})
	x.holds("users", "u", "user-first", "u", "user-last", "u") // having been through restores, they are still the user's
}

func TestUndoingARestoreTouchesOnlyWhatItWrote(t *testing.T) {
	x := newFixture(t)
	x.put("a", "0", "b", "0", "c", "0")
	hash, _ := x.agent(func() { x.put("a", "1", "b", "1") })
	x.restore(hash, Options{})
	snapshot := x.list()[0].Hash
	x.put("b", "user")
	x.agent(func() { x.put("c", "later") })
	x.equal(x.restore(snapshot, Options{}).KeptUserEdits, "[b]")
	x.holds("a", "1", "b", "user", "c", "later")
}

func TestACallAfterARestoreThatWroteNothingCanBeUndone(t *testing.T) {
	x := newFixture(t)
	x.restore(x.create(), Options{})
	hash, _ := x.agent(func() { x.put("a", "1") })
	x.restore(hash, Options{})
	x.holds("a", "-")
}

func TestACheckpointByHandRestoresEverythingUntilTheAgentWrites(t *testing.T) {
	x := newFixture(t)
	x.put("a", "0")
	automatic, _ := x.agent(func() {})
	manual := x.create()
	for range 2 { // the first restore's writes do not count
		x.put("a", "user", "newer", "user")
		x.restore(automatic, Options{})
		x.holds("a", "user")
		x.restore(manual, Options{})
		x.holds("a", "0", "newer", "user")
	}
	x.agent(func() { x.put("b", "1") })
	x.agent(func() { x.remove("b") })
	x.put("a", "user")
	x.restore(manual, Options{})
	x.holds("a", "user")
}

func TestRestoringOneFile(t *testing.T) {
	x := newFixture(t)
	x.put("d/a", "0", "b", "0", ".gitignore", "secret\n", "secret", "0")
	hash, _ := x.agent(func() { x.remove("d"); x.put("b", "1", "new", "1", "secret", "1") })
	x.equal(x.restore(hash, Options{File: "d/a"}).Restored, "[d/a]")
	x.holds("d/a", "0", "b", "1", "new", "1")
	x.put("b", "user")
	x.restore(hash, Options{File: x.path("b")})
	x.restore(hash, Options{File: "./new"})
	x.holds("b", "0", "new", "-")

	rows := len(x.list())
	for name, why := range map[string]string{"../b": "outside", x.base: "outside", "d/.git/HEAD": ".git", "typo": "neither", ".": "whole project"} {
		_, err := x.Restore(t.Context(), hash, Options{File: name})
		x.refused(err, why)
	}
	for _, unknown := range []string{"", "no such"} {
		_, err := x.Restore(t.Context(), unknown, Options{})
		x.equal(err, ErrNotFound)
	}
	x.equal(len(x.list()), rows)
	r, err := x.Restore(t.Context(), hash, Options{File: "secret"})
	x.must(err)
	x.equal(r.Failed, "[{secret there is no copy of it: ignored}]")
}

func TestRestoreSparesWhatItHasNoCopyOf(t *testing.T) {
	for _, all := range []bool{false, true} {
		x := newFixture(t, func(l *Limits) { l.MaxFileBytes = 100 })
		big := strings.Repeat("x", 101)
		x.put(".gitignore", ".env\nout/\n", ".env", "key", "out/deep/a", "a", "src/b", "b", "c", "c", "grows", "0", "shrinks", big, "lost", big)
		hash, changes := x.agent(func() {
			x.put(".gitignore", "src/\nc\n", "src/b", "unseen", "c", "unseen", "grows", big, "shrinks", "0", "web/node_modules/m", "m")
			x.remove("lost")
		})
		x.equal(changes, "[{.gitignore modified} {grows modified} {lost deleted} {shrinks modified} {web/ added}]")
		r := x.restore(hash, Options{All: all})
		x.holds(".gitignore", ".env\nout/\n", ".env", "key", "out/deep/a", "a", "src/b", "unseen", "c", "unseen", "grows", big, "shrinks", "0", "web/node_modules/m", "m")
		x.equal(r.Oversize, "[grows lost shrinks]")
		x.equal(r.Ignored, "[.env c out src web/node_modules]")
		x.restore(hash, Options{}) // now in sight again, but by whom it was written is unknown
		x.holds("src/b", "unseen", ".env", "key")
	}
}

func TestRestoreWritesThroughNoLink(t *testing.T) {
	x := newFixture(t)
	x.put("d/HEAD", "0", "e/f", "0", "shared", "0", ".git/HEAD", "main", "../outside/f", "outside")
	hash, _ := x.agent(func() {
		x.remove("d", "e")
		x.put("shared", "1")
		x.must(os.Link(x.path("shared"), x.path("../outside/twin")))
	})
	x.must(errors.Join(os.Symlink(".git", x.path("d")), os.Symlink("../outside", x.path("e"))))
	x.equal(x.restore(hash, Options{}).KeptUserEdits, "[d d/HEAD e e/f]")
	r, err := x.Restore(t.Context(), hash, Options{File: "d/HEAD"})
	x.must(err)
	x.equal(r.Failed, "[{d/HEAD d is in the way}]")
	x.restore(hash, Options{All: true})
	x.holds("d/HEAD", "0", "e/f", "0", "shared", "0", ".git/HEAD", "main", "../outside/f", "outside", "../outside/twin", "1")
}

func TestWhatChangesAfterThePlanIsNotOverwritten(t *testing.T) {
	x := newFixture(t)
	x.put("edited", "0", "deleted", "0", "d/HEAD", "0", "fine", "0", ".git/HEAD", "1")
	hash, _ := x.agent(func() { x.put("edited", "1", "added", "1", "d/HEAD", "1", "fine", "1"); x.remove("deleted") })
	target, err := x.find(hash)
	x.must(err)
	p, err := x.plan(target, "", Options{})
	x.must(err)
	x.put("edited", "u", "added", "u", "deleted", "u")
	x.remove("d")
	x.must(os.Symlink(".git", x.path("d")))
	x.must(x.carryOut(t.Context(), p, target))
	x.holds("edited", "u", "added", "u", "deleted", "u", ".git/HEAD", "1", "fine", "0")
	x.equal(len(p.report().Failed), 4)
	x.equal(p.report().Restored, "[fine]")
	x.equal(len(x.tree()), 7) // no temporary file
}

func TestADamagedCopyIsReportedAndNotWritten(t *testing.T) {
	x := newFixture(t)
	x.put("a", "good")
	hash, _ := x.agent(func() { x.put("a", "new") })
	x.db.exec("UPDATE contents SET data = x'6576696c' WHERE size = 4")
	x.must(x.db.finish(nil))
	r, err := x.Restore(t.Context(), hash, Options{})
	x.must(err)
	x.equal(r.Failed, []Failure{{"a", errDamaged.Error()}})
	x.holds("a", "new")
}

func TestAHugeFileIsNamedAndNeverRead(t *testing.T) {
	x := newFixture(t)
	x.put("huge", "", "a", "0")
	x.must(os.Truncate(x.path("huge"), 2<<30))
	hash, _ := x.agent(func() { x.put("a", "1") })
	x.equal(x.restore(hash, Options{All: true}).Oversize, "[huge]")
	info, err := os.Stat(x.path("huge"))
	x.must(err)
	x.equal(info.Size(), 2<<30)
	x.equal(x.db.size() < 1<<20, true)
}
