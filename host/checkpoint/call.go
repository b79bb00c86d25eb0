package checkpoint

import (
	"context"
	"os"
	"slices"
)

// Call is the time during which changes to the project count as the agent's.
type Call struct {
	// Hash names the checkpoint that covers the call.
	Hash string

	folder     *Folder
	by         actor
	checkpoint int64 // the row that covers it, which is not pruned meanwhile
	lastChange int64
}

// Change is a path that differs. A folder is named, with a final slash, only if nothing below it is.
type Change struct {
	Path string // relative, with slashes
	Kind string // "added", "modified" or "deleted"
}

// Turn is what a call is part of.
type Turn struct {
	Session string
	Start   string // the checkpoint before its first call, once there is one
}

// Begin takes a checkpoint, unless the newest still matches the project. After an error none covers the call.
func (f *Folder) Begin(ctx context.Context, message string, of Turn) (call *Call, err error) {
	err = f.inTurn(ctx, func(ctx context.Context) error {
		f.turnStart = of.Start
		err := f.scan(ctx, notified, func() []row {
			// A restore's checkpoint undoes only that restore, so it cannot stand in.
			if len(f.rows) > 0 && f.rows[0].origin != beforeRestore && !f.db.changedAfter(f.rows[0].lastChange) {
				return f.rows
			}
			return f.addRow(message, beforeCall)
		})
		if err != nil {
			return err
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := os.WriteFile(f.file(markSuffix), nil, 0o600); err != nil {
			return err
		}
		call = &Call{Hash: f.rows[0].Hash, folder: f, by: agentOf(of.Session), checkpoint: f.rows[0].id, lastChange: f.db.lastChange}
		f.calls[call] = true
		return nil
	})
	return call, err
}

// End records what changed since Begin as the agent's, and returns it, sorted. Calls that overlap
// each get all changes of the time they share. If End fails, or is never reached, the next scan
// records what it finds as either the agent's or the user's.
func (c *Call) End(ctx context.Context) (changes []Change, err error) {
	f := c.folder
	err = f.inTurn(ctx, func(ctx context.Context) error {
		if err := f.scan(ctx, notified, nil); err != nil {
			return err
		}
		c.leave(0)
		var differences []difference
		f.db.histories(c.lastChange, func(path string, history []change) {
			if history = slices.DeleteFunc(history, func(c change) bool { return c.by >= byUser }); len(history) > 0 {
				differences = append(differences, difference{path, history[0].from, history[len(history)-1].to})
			}
		})
		changes = summarize(differences)
		return f.db.finish(nil)
	})
	if err != nil {
		c.leave(1)
		return nil, err
	}
	return changes, nil
}

func (c *Call) leave(unended int) {
	f := c.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls[c] {
		delete(f.calls, c)
		f.unended += unended
		f.unmark()
	}
}

// unmark needs f.mu. A mark that stays only makes the next run more careful.
func (f *Folder) unmark() {
	if len(f.calls) == 0 && f.unended == 0 {
		_ = os.Remove(f.file(markSuffix))
	}
}

// suspect returns who made the changes that a scan finds now. Call recorded once they are committed.
func (f *Folder) suspect() (by actor, recorded func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if unended := f.unended; unended > 0 {
		return byEither, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.unended -= unended
			f.unmark()
		}
	}
	for call := range f.calls {
		if by != byUser && by != call.by {
			return byAgent, func() {}
		}
		by = call.by
	}
	return by, func() {}
}

// difference is a path with two of its states.
type difference struct {
	path     string
	from, to state
}

// summarize puts sorted differences as people would.
func summarize(differences []difference) (changes []Change) {
	named := map[string]bool{} // folders with a change below them
	isFile := func(s state) bool { return s.kind().hasContent() || s.kind() == oversize }
	for _, d := range slices.Backward(differences) {
		if d.from.kind().hides() || d.to.kind().hides() || d.from == d.to && d.to.kind() != oversize {
			continue
		}
		path, was, is := d.path, isFile(d.from), isFile(d.to)
		if !was && !is && !named[path] {
			path, was, is = path+"/", d.from.kind() == folder, d.to.kind() == folder
		}
		switch {
		case was && is:
			changes = append(changes, Change{path, "modified"})
		case was:
			changes = append(changes, Change{path, "deleted"})
		case is:
			changes = append(changes, Change{path, "added"})
		default:
			continue
		}
		for dir := parent(d.path); dir != "" && !named[dir]; dir = parent(dir) {
			named[dir] = true
		}
	}
	slices.Reverse(changes)
	return changes
}
