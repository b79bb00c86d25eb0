package files

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sidecar/sidecar/internal/gitignore"
	"github.com/sidecar/sidecar/sdk"
)

// walker visits the regular files under a path in name order.
type walker struct {
	hidden credentials
	// visit may call open only before it returns.
	visit      func(path string, open func() (io.ReadCloser, error))
	unreadable atomic.Int64
}

// walk stops early, without an error, when ctx ends.
func (w *walker) walk(ctx context.Context, call *sdk.Call, root string) error {
	info, err := statJudged(root)
	if err != nil {
		return err
	}
	if w.hidden = credentialsOf(call); w.hidden.cover(root) {
		return fmt.Errorf("%s holds credentials, which are never searched", root)
	}
	if !info.IsDir() {
		file, _, err := openJudged(root)
		if err != nil {
			return err
		}
		opened := false
		w.visit(root, func() (io.ReadCloser, error) { opened = true; return file, nil })
		if !opened {
			_ = file.Close()
		}
		return nil
	}
	dir, err := openFolder(root)
	if err != nil {
		return err
	}
	rules, _ := inheritedRules(root)
	w.descend(ctx, dir, root, rules)
	return nil
}

func (w *walker) descend(ctx context.Context, dir folder, path string, rules gitignore.Rules) {
	defer dir.close()
	entries, err := dir.list()
	if err != nil {
		w.unreadable.Add(1)
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.FileInfo) bool { return entry.Name() == name })
	}
	if has(".git") {
		rules = repositoryRules(path)
	}
	if has(".gitignore") {
		rules = withRulesFile(rules, path, ".gitignore")
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return
		}
		child := filepath.Join(path, entry.Name())
		switch {
		case entry.Name() == ".git" || rules.Ignore(child, entry.IsDir()) || w.hidden.include(entry):
		case entry.Mode().IsRegular():
			w.visit(child, func() (io.ReadCloser, error) { return dir.open(entry) })
		case entry.IsDir():
			if sub, err := dir.enter(entry); err == nil {
				w.descend(ctx, sub, child, rules)
			} else {
				w.unreadable.Add(1)
			}
		}
	}
}
