package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/sidecar/sidecar/internal/gitignore"
)

// maxCoversEntries bounds the work behind one approval card.
const maxCoversEntries = 20_000

var errOverLimit = errors.New("the project is too large for checkpoints")

var whyLeftOut = map[kind]string{
	ignored: "ignored", oversize: "too large", unreadable: "unreadable", special: "not a regular file",
}

// Covers returns "" if a change to absPath, and to everything below it, could be undone.
// Otherwise it says why not. A symlink is judged itself, not by its target. It never waits for a scan.
func (f *Folder) Covers(absPath string) (why string) {
	absPath = filepath.Clean(absPath)
	path, ok := relative(f.root, filepath.Join(resolve(filepath.Dir(absPath)), filepath.Base(absPath)))
	switch {
	case !ok && resolve(absPath) != f.root:
		return "outside the project"
	case insideGit(path):
		return "inside .git"
	case f.overLimit.Load():
		return errOverLimit.Error()
	}
	rules, dir := f.baseRules(), ""
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			break
		}
		rules = rules.With(f.abs(dir), f.rulesText(dir))
		dir = join(dir, name)
		_, k, err := f.look(dir, rules)
		switch {
		case err != nil:
			return whyLeftOut[unreadable]
		case k.leftOut():
			return whyLeftOut[k]
		case k == absent && f.ignores(f.abs(dir), dir != path, rules):
			return whyLeftOut[ignored]
		case k == link && dir != path:
			return "behind a broken symlink"
		case k != folder && dir == path:
			return ""
		}
	}
	seen := 0
	err := f.survey(path, rules, func(below string, _ status, k kind) error {
		switch seen++; {
		case insideGit(below):
			return fmt.Errorf("holds %s, which is never restored", below)
		case k.leftOut():
			return fmt.Errorf("holds %s, which is %s", below, whyLeftOut[k])
		case seen > maxCoversEntries:
			return errors.New("holds too many files to check")
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return ""
}

// survey visits what lies below dir, without reading or storing it. A .git comes as ignored.
func (p *project) survey(dir string, rules gitignore.Rules, visit func(string, status, kind) error) error {
	names, err := p.names(dir)
	if err != nil {
		k, err := kindAfter(err)
		if err != nil {
			return err
		}
		return visit(dir, status{}, k)
	}
	rules = rules.With(p.abs(dir), p.rulesText(dir))
	for _, name := range names {
		path := join(dir, name)
		st, k, err := p.look(path, rules)
		if isGit(name) {
			k = ignored
		}
		if err == nil {
			err = visit(path, st, k)
		}
		if err == nil && k == folder {
			err = p.survey(path, rules, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// totals measure a project against the limits.
type totals struct{ files, bytes int64 }

func (t *totals) add(k kind, size, sign int64) {
	if k != absent && k != folder {
		t.files += sign
	}
	if k == file {
		t.bytes += sign * size
	}
}

// admit refuses totals above the given multiple of the limits.
func (p *project) admit(t totals, multiple int64) error {
	const mend = "list its generated folders in .gitignore, or work in a smaller folder"
	switch {
	case t.files/multiple > int64(p.limits.MaxFiles):
		return fmt.Errorf("%w: it has more than %d files; %s", errOverLimit, p.limits.MaxFiles, mend)
	case t.bytes/multiple > p.limits.MaxStoreBytes:
		return fmt.Errorf("%w: its files hold more than %d bytes; %s", errOverLimit, p.limits.MaxStoreBytes, mend)
	}
	return nil
}

// census refuses a project over the limits before any of it is copied.
func (p *project) census(ctx context.Context) error {
	var t totals
	return p.survey("", p.baseRules(), func(path string, st status, k kind) error {
		if _, name := split(path); !isGit(name) {
			t.add(k, st.size, 1)
		}
		return errors.Join(ctx.Err(), p.admit(t, 1))
	})
}
