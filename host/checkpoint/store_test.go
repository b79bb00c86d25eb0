//go:build unix

package checkpoint

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestFoldersThatAreNoProjectsAreRefused(t *testing.T) {
	x := newFixture(t)
	x.put("../home/me/work/a", "", ".sidecar/a", "")
	for dir, why := range map[string]string{"/": "root of", x.path("../home/me"): "is your home", x.base: "holds your home", x.path(".sidecar"): "sidecar's own"} {
		_, _, err := x.store.Folder(dir)
		x.refused(err, why)
	}
	f, release, err := x.store.Folder(x.path("../home/me/work"))
	x.must(err)
	x.must(f.Warm(t.Context()))
	release()
	x.equal(f.db == nil && !f.scanner.watcher.working(), true)
	if f.Warm(t.Context()) == nil {
		t.Error("a released folder still scans")
	}
}

func TestAProjectOverTheLimitsIsRefusedUntilMended(t *testing.T) {
	x := newFixture(t, func(l *Limits) { l.MaxFiles, l.MaxStoreBytes = 3, 1<<20 })
	x.put("a", "0", "out/1", "", "out/2", "", "out/3", "")
	_, err := x.Begin(t.Context(), "", Turn{})
	x.refused(err, "more than 3 files")
	x.equal(x.Covers(x.path("a")), errOverLimit)
	x.put(".gitignore", "out\n")
	hash, _ := x.agent(func() { x.put("a", "1") })

	x.put("b", "")
	_, err = x.Begin(t.Context(), "", Turn{})
	x.refused(err, "more than 3 files")
	x.remove("b")
	x.put("a", noise(1<<20))
	_, err = x.Create(t.Context(), "")
	x.refused(err, "more than 1048576 bytes")
	x.put("a", "1")
	x.equal(len(x.list()), 1)
	x.restore(hash, Options{})
	x.holds("a", "0")
}

func TestPruningKeepsWhatRemainingCheckpointsNeed(t *testing.T) {
	x := newFixture(t, func(l *Limits) { l.Keep = 3 })
	x.put("same", "v0", "twin", "v0")
	for i := range 10 {
		x.agent(func() { x.put("a", fmt.Sprint("v", i), "b", fmt.Sprint("v", i%2)) })
	}
	x.equal(len(x.list()), 3)
	x.equal(x.db.number("SELECT count(*) FROM contents"), 6) // v0, v1, v6 to v9
	oldest := x.list()[2]
	x.restore(oldest.Hash, Options{})
	x.holds("a", "v6", "b", "v0")
	x.equal(x.list()[2], oldest)
	x.undo()
	x.holds("a", "v9", "b", "v1")

	hash, _ := x.agent(func() {
		x.put("a", "during")
		for range 4 {
			x.create()
		}
	})
	x.restore(hash, Options{})
	x.holds("a", "v9")
}

func TestTheStoreStaysWithinItsSizeAndAge(t *testing.T) {
	x := newFixture(t, func(l *Limits) { l.MaxStoreBytes = 2 << 20 })
	leave := func(name string, size int) string {
		x.put("../"+name+"/a", noise(size))
		f, release, err := x.store.Folder(x.path("../" + name))
		x.must(err)
		defer release()
		x.must(f.Warm(t.Context()))
		return f.file(storeSuffix)
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	idle, stale := leave("idle", 500_000), leave("stale", 1)
	x.must(os.Chtimes(stale, time.Time{}, time.Now().Add(-31*24*time.Hour)))
	x.create()
	x.equal([]bool{exists(idle), exists(stale)}, "[true false]")

	var versions []string
	for range 15 {
		versions = append(versions, noise(300_000))
		x.put("a", versions[len(versions)-1])
		x.create()
	}
	kept := len(x.list())
	x.reopen()
	info, err := os.Stat(x.file(storeSuffix))
	x.must(err)
	if exists(idle) || info.Size() > 2<<20 || kept < 4 {
		t.Errorf("%d checkpoints take %d bytes; the idle store exists: %v", kept, info.Size(), exists(idle))
	}
	x.restore(x.list()[kept-1].Hash, Options{})
	x.holds("a", versions[15-kept])

	x.bounds.MaxAge = time.Nanosecond
	x.reopen()
	x.create()
	x.equal(len(x.list()), 1)
}

func TestAnUnknownFormatIsRefused(t *testing.T) {
	x := newFixture(t)
	x.create()
	x.db.script("PRAGMA user_version = 99")
	x.reopen()
	_, err := x.Begin(t.Context(), "", Turn{})
	x.refused(err, "format 99")
	x.must(os.WriteFile(x.file(storeSuffix), []byte(noise(9000)), 0o600))
	_, err = x.List()
	x.refused(err, "move it away")
}

func TestABackupTakenDuringAWriteRestores(t *testing.T) {
	x := newFixture(t)
	x.put("a", "0")
	hash, _ := x.agent(func() { x.put("a", "1") })
	x.db.exec("DELETE FROM contents") // not committed
	copied := t.TempDir()
	x.must(Backup(x.store.dir, func(name string, r io.Reader) error {
		data, err := io.ReadAll(r)
		x.must(err)
		return os.WriteFile(filepath.Join(copied, name), data, 0o600)
	}))
	x.store.Close()
	x.must(os.RemoveAll(x.store.dir))
	x.must(os.Rename(copied, x.store.dir))
	x.reopen()
	x.restore(hash, Options{})
	x.holds("a", "0")
}
