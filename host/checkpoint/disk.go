package checkpoint

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/internal/gitignore"
)

const rulesFile = ".gitignore"

// builtInRules come before the project's own, which can therefore take them back with "!".
const builtInRules = `node_modules/
.venv/
__pycache__/
.mypy_cache/
.pytest_cache/
.ruff_cache/
.tox/
.hg/
.svn/
.jj/
.DS_Store
`

// status is what the file system says of a path, without following a symlink.
type status struct {
	kind              kind // absent, file, link, folder, unreadable or special
	mode              uint32
	size              int64
	modified, changed int64 // nanoseconds
	device, inode     uint64
	hardLinked        bool
}

// stamp differs, and is not zero, whenever the file may have been written.
func (s status) stamp() int64 {
	var sum uint64
	for _, part := range [...]uint64{uint64(s.size), uint64(s.modified), uint64(s.changed), s.inode, uint64(s.mode)} {
		sum = (sum ^ part) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	return int64(sum | 1)
}

// racy reports whether a write after now could still get the same timestamps.
func (s status) racy(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.UnixNano()-s.changed <= int64(tick)
}

// kindAfter tells what an error says about a path. Errors that say nothing about it are returned.
func kindAfter(err error) (kind, error) {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return absent, nil
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.ELOOP), isLocked(err):
		return unreadable, nil
	}
	return absent, err
}

// project reads a folder, and knows what checkpoints leave out of it. It never changes.
type project struct {
	root     string
	excluded []string // absolute
	limits   Limits
}

func (p *project) abs(path string) string {
	if path == "" {
		return p.root
	}
	return p.root + string(filepath.Separator) + filepath.FromSlash(path)
}

func (p *project) baseRules() gitignore.Rules { return gitignore.Rules{}.With(p.root, builtInRules) }

// look returns a path's status, and the kind that a checkpoint records for it.
func (p *project) look(path string, rules gitignore.Rules) (status, kind, error) {
	abs := p.abs(path)
	st, err := lstat(abs)
	if err != nil {
		st.kind, err = kindAfter(err)
		return st, st.kind, err
	}
	switch {
	case p.ignores(abs, st.kind == folder, rules):
		return st, ignored, nil
	case st.kind == file && st.size > p.limits.MaxFileBytes:
		return st, oversize, nil
	}
	return st, st.kind, nil
}

func (p *project) ignores(abs string, isFolder bool, rules gitignore.Rules) bool {
	return slices.Contains(p.excluded, abs) || rules.Ignore(abs, isFolder)
}

// names lists a folder, sorted.
func (p *project) names(dir string) ([]string, error) {
	f, err := os.OpenFile(p.abs(dir), os.O_RDONLY|openFolderFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var names []string
	for len(names) <= 2*p.limits.MaxFiles {
		more, err := f.Readdirnames(1024)
		if names = append(names, more...); err == io.EOF {
			slices.Sort(names)
			return names, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, p.admit(totals{files: int64(len(names))}, 1)
}

// rulesText returns the content of a folder's .gitignore. Like git, it follows no symlink to one.
func (p *project) rulesText(dir string) string {
	path := p.abs(join(dir, rulesFile))
	st, err := lstat(path)
	if err != nil || st.kind != file {
		return ""
	}
	data, _ := readFile(path, st.size, gitignore.MaxFileBytes) // without its rules, more is covered
	return string(data)
}

// readFile returns at most limit+1 bytes of a regular file that is expected to have size bytes.
func readFile(path string, size, limit int64) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|openFileFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist // replaced this moment; the next scan sees by what
	}
	data := make([]byte, min(size, limit)+1)
	n, err := io.ReadFull(f, data)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return data[:n], nil
	} else if err != nil {
		return nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(f, limit+1-int64(n)))
	return append(data, rest...), err
}

// relative returns abs as a path of the project, if it is one.
func relative(root, abs string) (string, bool) {
	path, err := filepath.Rel(root, abs)
	if err != nil || !filepath.IsLocal(path) {
		return "", false
	}
	if path == "." {
		return "", true
	}
	return filepath.ToSlash(path), true
}

// resolve follows the symlinks in as much of path as exists.
func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolve(dir), filepath.Base(path))
	}
	return path
}

func insideGit(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isGit) }
