package checkpoint

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sidecar/sidecar/internal/gitignore"
)

// ownRules are those of one folder's .gitignore.
type ownRules struct {
	text  string
	rules gitignore.Rules
}

// walk is one scan: it compares the project with the store's entries, and records what differs.
type walk struct {
	*project
	*scanner
	ctx        context.Context
	db         *db
	by         actor
	dirty      pathSet
	unrecorded bool // there is no checkpoint, so nobody will ask what was added

	entered     map[string]bool // folders that visitDirty has visited whole, or found gone
	newHardLink bool
	batch       []reading
	batchBytes  int64
}

// place is a folder as its entries see it.
type place struct {
	dir   string
	rules gitignore.Rules
	// revealed means that the last scan could not see into it, so a new entry need not be a new file.
	revealed bool
}

func (w *walk) visitAll() error {
	w.entered = nil
	clear(w.hardLinked)
	if err := w.reenter(""); err != nil {
		return err
	}
	return w.flush()
}

func (w *walk) visitDirty() error {
	for path := range w.hardLinked {
		dir, name := split(path)
		w.dirty.add(dir, name, false)
	}
	w.entered = map[string]bool{}
	for _, dir := range slices.Sorted(maps.Keys(w.dirty)) { // parents first
		if w.entered[dir] || dir != "" && w.db.entry(dir).state.kind() != folder {
			continue
		}
		if _, touched := w.dirty[dir][rulesFile]; touched && w.rulesText(dir) != w.rules[dir].text {
			if err := w.reenter(dir); err != nil {
				return err
			}
			continue
		}
		at := place{dir: dir, rules: w.rulesOf(dir)}
		for name := range w.dirty[dir] {
			if err := w.visit(at, w.db.entry(join(dir, name))); err != nil {
				return err
			}
		}
	}
	return w.flush()
}

func (w *walk) rulesOf(dir string) gitignore.Rules {
	return append(w.rulesAbove(dir), w.rules[dir].rules...)
}

func (w *walk) rulesAbove(dir string) gitignore.Rules {
	if dir == "" {
		return w.baseRules()
	}
	return w.rulesOf(parent(dir))
}

// list watches first, so that no change falls between the listing and the watch.
func (w *walk) list(dir string) ([]string, error) {
	w.watcher.add(dir, w.abs(dir))
	return w.names(dir)
}

func (w *walk) reenter(dir string) error {
	names, err := w.list(dir)
	if err != nil {
		return err
	}
	return w.enter(place{dir: dir, rules: w.rulesAbove(dir)}, names, w.db.entries(dir))
}

func (w *walk) done(dir string) {
	if w.entered != nil {
		w.entered[dir] = true
	}
}

// enter visits every name that a folder has or had. Both lists are sorted.
func (w *walk) enter(at place, names []string, known []entry) error {
	w.done(at.dir)
	delete(w.rules, at.dir)
	if _, found := slices.BinarySearch(names, rulesFile); found {
		text := w.rulesText(at.dir)
		w.rules[at.dir] = ownRules{text, gitignore.Rules{}.With(w.abs(at.dir), text)}
		at.rules = slices.Concat(at.rules, w.rules[at.dir].rules)
	}
	for len(names) > 0 || len(known) > 0 {
		var err error
		switch {
		case len(names) == 0 || len(known) > 0 && known[0].name < names[0]:
			// Not looked up: a file system that ignores case would find it under its new name.
			w.settle(at, known[0], status{}, absent)
			known = known[1:]
		case len(known) > 0 && known[0].name == names[0]:
			err = w.visit(at, known[0])
			names, known = names[1:], known[1:]
		default:
			err = w.visit(at, entry{name: names[0]})
			names = names[1:]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visit(at place, old entry) error {
	if isGit(old.name) {
		return nil
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	// A renamed folder may be counted twice until the walk is over.
	if err := w.admit(w.db.totals, 2); err != nil || w.db.err != nil {
		return w.db.finish(err)
	}
	path := join(at.dir, old.name)
	st, k, err := w.look(path, at.rules)
	if err != nil {
		return err
	}
	w.noteHardLink(path, st.hardLinked && (k != ignored || old.name == rulesFile))
	if st.hardLinked && k == ignored && old.state == 0 {
		w.newHardLink = true
	}
	switch k {
	case folder:
		names, err := w.list(path)
		if err == nil {
			var known []entry
			if old.state.kind() == folder {
				known = w.db.entries(path)
			}
			w.record(at, old, entry{state: stateOf(folder, st.mode, 0)})
			return w.enter(place{path, at.rules, at.revealed || old.state.kind().hides()}, names, known)
		}
		if k, err = kindAfter(err); err != nil {
			return err
		}
	case file, link:
		if old.state.kind() == k && old.stamp == st.stamp() && !w.dirty[at.dir][old.name] {
			return nil
		}
		if old.state.kind() == folder {
			w.forget(path, absent)
		}
		return w.queue(reading{at: at, old: old, status: st, racy: st.racy(time.Now())})
	}
	w.settle(at, old, st, k)
	return nil
}

func (w *walk) noteHardLink(path string, linked bool) {
	switch {
	case !linked:
		delete(w.hardLinked, path)
	case len(w.hardLinked) >= maxHardLinked:
		w.watcher.close()
		w.newHardLink = true
	case !w.hardLinked[path]:
		w.hardLinked[path], w.newHardLink = true, true
	}
}

// settle records a path that has no content to store.
func (w *walk) settle(at place, old entry, st status, k kind) {
	if old.state.kind() == folder {
		below := absent
		if k.hides() && st.kind != file && st.kind != link {
			below = k
		}
		w.forget(join(at.dir, old.name), below)
	}
	now := entry{state: bare(k)}
	if k == oversize {
		// Not the whole stamp: a new hard link or a backup's visit is no change to report.
		now.stamp = status{size: st.size, modified: st.modified, inode: st.inode}.stamp()
	}
	w.record(at, old, now)
}

// forget drops the entries below dir, which are now absent or out of sight.
func (w *walk) forget(dir string, now kind) {
	w.done(dir)
	w.watcher.remove(dir)
	delete(w.rules, dir)
	for _, old := range w.db.entries(dir) {
		path := join(dir, old.name)
		if old.state.kind() == folder {
			w.forget(path, now)
		}
		delete(w.hardLinked, path)
		w.db.replaceEntry(path, old, entry{})
		w.log(path, old.state, bare(now))
	}
}

func (w *walk) record(at place, old, now entry) {
	if now.name = old.name; now == old {
		return
	}
	path := join(at.dir, old.name)
	w.db.replaceEntry(path, old, now)
	switch {
	case old.state == 0 && w.unrecorded:
	case old.state == 0 && at.revealed:
		w.log(path, bare(ignored), now.state)
	case old.state != now.state || now.state.kind() == oversize:
		w.log(path, old.state, now.state)
	}
}

func (w *walk) log(path string, from, to state) {
	by := w.by
	var planned state
	if w.db.restoring != 0 && w.db.row("SELECT state FROM plan WHERE path = ?", []any{path}, &planned) {
		// A restore that was killed may have got only as far as removing, or as making a folder.
		halfway := to == 0 || to.kind() == folder && (planned.kind() == folder || from.kind() == folder)
		if to == planned || halfway || to.kind() == ignored {
			by = w.db.restoring
		}
	}
	w.db.addChange(path, change{by, from, to})
}
