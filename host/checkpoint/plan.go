package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxNamedLeftOut = 100

// plan is what a restore will write, and what it will not.
type plan struct {
	f      *Folder
	target row
	only   string // the chosen path, or ""
	all    bool   // the user's edits are reverted too

	steps   map[string]difference
	folders map[string]state // the latest state as a folder of each path that has changed
	kept    map[string]bool
	leftOut map[string]kind
	failed  []Failure
}

// plan needs a scan just before it.
func (f *Folder) plan(target row, only string, o Options) (*plan, error) {
	d := f.db
	p := &plan{
		f: f, target: target, only: only,
		all:   o.All || only != "" || target.origin == byHand && o.Session == "" && !d.agentWroteAfter(target.lastChange),
		steps: map[string]difference{}, folders: map[string]state{}, kept: map[string]bool{}, leftOut: map[string]kind{},
	}
	known, own := false, agentOf(o.Session)
	d.histories(target.lastChange, func(path string, history []change) {
		for _, c := range history {
			if c.from.kind() == folder {
				p.folders[path] = c.from
			}
		}
		if o.Session != "" && !narrow(history, own) {
			return
		}
		undoing := target.origin == beforeRestore && only == ""
		if within(path, only) && (!undoing || slices.ContainsFunc(history, func(c change) bool { return c.by == actor(target.id) })) {
			known = true
			p.consider(path, history, undoing)
		}
	})
	if only != "" {
		path, k := p.hiddenBy(only)
		if k == absent {
			path, k = only, d.entry(only).state.kind()
		}
		if k.leftOut() {
			p.leftOut[path] = k
		} else if k = p.leftOut[only]; !known && d.entry(only).state == 0 {
			return nil, fmt.Errorf("%q is neither in the checkpoint nor in the project", only)
		}
		if k.leftOut() {
			p.fail(only, "there is no copy of it: "+whyLeftOut[k])
		}
	}
	for _, s := range slices.Backward(p.sorted()) {
		p.checkEmptied(s)
	}
	for _, s := range p.sorted() {
		p.provideParents(s)
	}
	p.nameLeftOut()
	return p, nil
}

func (p *plan) consider(path string, history []change, undoing bool) {
	then, now := history[0].from, p.f.db.entry(path).state
	if top, k := p.hiddenBy(path); k != absent {
		p.leftOut[top] = k
		return
	}
	l := trace(history)
	want := l.users
	if p.all && (then != 0 || !l.userMade || undoing || path == p.only) {
		want = then
	}
	if want != then && !p.all && !then.kind().leftOut() && (want.kind().hasContent() || then.kind().hasContent()) {
		p.kept[path] = true
	}
	switch {
	case now.kind().leftOut():
		p.leftOut[path] = now.kind()
	case want.kind().leftOut():
		p.leftOut[path] = want.kind()
	case want != now:
		p.steps[path] = difference{path, now, want}
	}
	if then.kind().leftOut() {
		p.leftOut[path] = then.kind()
	}
}

// hiddenBy returns the folder above path that scans cannot see into, if there is one.
func (p *plan) hiddenBy(path string) (string, kind) {
	for dir := parent(path); dir != ""; dir = parent(dir) {
		if k := p.f.db.entry(dir).state.kind(); k.hides() {
			return dir, k
		} else if k != absent {
			break
		}
	}
	return "", absent
}

func (p *plan) sorted() []difference {
	return slices.SortedFunc(maps.Values(p.steps), func(a, b difference) int { return strings.Compare(a.path, b.path) })
}

func (p *plan) fail(path, why string) {
	delete(p.steps, path)
	p.failed = append(p.failed, Failure{path, why})
}

// giveWay drops a step that something else is in the way of.
func (p *plan) giveWay(path, obstacle string, k kind) {
	if p.all || k.leftOut() {
		p.fail(path, obstacle+" is in the way")
		return
	}
	delete(p.steps, path)
	p.kept[path] = true
}

// checkEmptied lets a folder go only if everything in it goes.
func (p *plan) checkEmptied(s difference) {
	if s.from.kind() != folder || s.to.kind() == folder {
		return
	}
	names, err := p.f.names(s.path)
	if err != nil {
		p.fail(s.path, err.Error())
	}
	for _, name := range names {
		path := join(s.path, name)
		if child, planned := p.steps[path]; planned && child.to == 0 {
			continue
		}
		if k := p.f.db.entry(path).state.kind(); s.to == 0 {
			delete(p.steps, s.path)
		} else if isGit(name) {
			p.giveWay(s.path, path, ignored)
		} else {
			p.giveWay(s.path, path, k)
		}
		return
	}
}

// provideParents makes sure that what is written has folders above it.
func (p *plan) provideParents(s difference) {
	if s.to == 0 {
		return
	}
	var missing []difference
	for dir := parent(s.path); dir != ""; dir = parent(dir) {
		above, planned := p.steps[dir]
		if !planned {
			now := p.f.db.entry(dir).state
			above = difference{dir, now, now}
		}
		if above.to.kind() == folder {
			break
		} else if above.to != 0 {
			if s.to.kind() == folder && !p.all {
				delete(p.steps, s.path)
			} else {
				p.giveWay(s.path, dir, above.to.kind())
			}
			return
		}
		missing = append(missing, above)
	}
	for _, above := range missing {
		if above.from.kind() == folder {
			delete(p.steps, above.path)
			continue
		}
		if above.to = p.folders[above.path]; above.to == 0 {
			above.to = stateOf(folder, 0o755, 0)
		}
		p.steps[above.path] = above
	}
}

// nameLeftOut adds what is left out and has not been seen to change.
func (p *plan) nameLeftOut() {
	for _, k := range []kind{oversize, ignored, unreadable} {
		var dir, name string
		room := maxNamedLeftOut - len(p.leftOutAs(k == oversize))
		p.f.db.each("SELECT dir, name FROM entries WHERE state = ? LIMIT ?", []any{bare(k), max(room, 0)}, func() {
			if path := join(dir, name); within(path, p.only) {
				p.leftOut[path] = k
			}
		}, &dir, &name)
	}
}

// leftOutAs returns the oversize paths or the others, without those below another.
func (p *plan) leftOutAs(tooLarge bool) (paths []string) {
	for path, k := range p.leftOut {
		top := true
		for dir := parent(path); dir != "" && top; dir = parent(dir) {
			top = !p.leftOut[dir].hides()
		}
		if top && (k == oversize) == tooLarge {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths[:min(len(paths), maxNamedLeftOut)]
}

func (p *plan) report() Restored {
	r := Restored{
		To: p.target.Checkpoint, UndidRestore: p.target.origin == beforeRestore, All: p.all, Failed: p.failed,
		KeptUserEdits: slices.Sorted(maps.Keys(p.kept)), Oversize: p.leftOutAs(true), Ignored: p.leftOutAs(false),
	}
	for _, c := range summarize(p.sorted()) {
		if c.Kind == "deleted" {
			r.Deleted = append(r.Deleted, c.Path)
		} else {
			r.Restored = append(r.Restored, c.Path)
		}
	}
	return r
}
