//go:build unix

package files_test

import (
	"io"
	"os"
	"syscall"
	"testing"
)

func TestWriteSwapsTheFileAndKeepsModeAndOwner(t *testing.T) {
	p := start(t)
	p.put("f", "old")
	if os.Getuid() == 0 {
		p.must(os.Chown(p.path("f"), 1234, 5678))
	}
	p.must(os.Chmod(p.path("f"), 0o751|os.ModeSetuid))
	reader, err := os.Open(p.path("f"))
	p.must(err)
	defer func() { _ = reader.Close() }()
	before, err := reader.Stat()
	p.must(err)

	p.ok("patch", edit("f", "old", "new"))
	p.holds("f", "new")
	after, err := os.Stat(p.path("f"))
	p.must(err)
	was, is := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	if after.Mode() != before.Mode() || is.Uid != was.Uid || is.Gid != was.Gid {
		t.Errorf("now %v %d:%d", after.Mode(), is.Uid, is.Gid)
	}
	if seen, _ := io.ReadAll(reader); string(seen) != "old" {
		t.Errorf("an earlier reader saw %q", seen)
	}
}

func TestWriteKeepsHardLinks(t *testing.T) {
	p := start(t)
	p.put("f", "the old text")
	p.must(os.Link(p.path("f"), p.path("link")))
	p.ok("write_file", args{"path": "f", "content": "new"})
	p.holds("link", "new")
	if entries, _ := os.ReadDir(p.path(".")); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}

// The harness does not resolve symlinks, so these look like links made after the verdict.
func TestPathThatBecameASymlinkIsRefused(t *testing.T) {
	p := start(t)
	p.put("real/f", "old")
	p.must(os.Symlink("real", p.path("folder")))
	p.must(os.Symlink("real/f", p.path("file")))
	p.must(os.Symlink("real/new", p.path("dangling")))
	for _, path := range []string{"file", "dangling", "folder/f", "folder/sub/new"} {
		p.refused("read_file", args{"path": path}, "symlink")
		p.refused("write_file", args{"path": path, "content": "new"}, "symlink")
		p.refused("patch", edit(path, "old", "new"), "symlink")
		p.refused("search_files", args{"path": path, "pattern": "old"}, "symlink")
	}
	p.holds("real/f", "old")
	if entries, _ := os.ReadDir(p.path("real")); len(entries) != 1 {
		t.Errorf("written through a link: %v", entries)
	}
}

func TestPipesNeverHang(t *testing.T) {
	p := start(t)
	p.must(syscall.Mkfifo(p.path(".gitignore"), 0o600))
	p.refused("read_file", args{"path": ".gitignore"}, "not a regular file")
	p.refused("write_file", args{"path": ".gitignore", "content": "x"}, "not a regular file")
	p.finds(args{"pattern": "x"})
}

func TestSearchReachesNothingThroughLinks(t *testing.T) {
	p := start(t)
	p.put("outside/f", "x")
	p.put("key", "x")
	p.put("in/f", "x")
	p.must(os.Symlink("../outside", p.path("in/folder")))
	p.must(os.Symlink("../outside/f", p.path("in/file")))
	p.must(os.Link(p.path("key"), p.path("in/copy")))
	p.Context.Credentials = []string{p.path("key")}
	p.finds(args{"pattern": "x", "path": "in"}, "in/f")
}
