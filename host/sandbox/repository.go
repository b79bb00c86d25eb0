package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxSettingsBytes is far above any git config, hook or pointer file.
const maxSettingsBytes = 1 << 20

// Repository is the git repository that a project lies in. The zero value is none.
type Repository struct {
	Root   string // of the working tree
	Dir    string // its git folder
	Common string // the git folder that linked worktrees share
}

// FindRepository follows a .git file only if its target points back, because a
// confined command can write that file.
func FindRepository(project string) Repository {
	if project == "" {
		return Repository{}
	}
	for root := resolve(project); ; root = filepath.Dir(root) {
		dotGit := filepath.Join(root, ".git")
		if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
			return Repository{root, dotGit, dotGit}
		} else if err == nil {
			return linkedRepository(root, dotGit)
		}
		if root == filepath.Dir(root) {
			return Repository{}
		}
	}
}

func linkedRepository(root, dotGit string) Repository {
	dir := pointee(root, strings.TrimPrefix(readSmall(dotGit), "gitdir:"))
	common := filepath.Dir(filepath.Dir(dir))
	if filepath.Base(filepath.Dir(dir)) == "worktrees" && exists(filepath.Join(common, "objects")) &&
		pointee(dir, readSmall(filepath.Join(dir, "gitdir"))) == dotGit {
		return Repository{root, dir, common}
	}
	for line := range strings.Lines(readSmall(filepath.Join(dir, "config"))) { // a submodule
		if tree, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree ="); ok && pointee(dir, tree) == root && exists(filepath.Join(dir, "objects")) {
			return Repository{root, dir, dir}
		}
	}
	return Repository{Root: root}
}

func pointee(base, text string) string {
	if text = strings.TrimSpace(text); !filepath.IsAbs(text) {
		text = filepath.Join(base, text)
	}
	return resolve(text)
}

// readSmall returns the start of a regular file, and "" for anything else, such as a pipe.
func readSmall(path string) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxSettingsBytes))
	return string(data)
}
