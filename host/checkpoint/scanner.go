package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

const (
	// trustNotifications is how long a folder goes without a full walk. It bounds
	// how long the few writes that raise no notification stay unseen.
	trustNotifications = 10 * time.Minute
	// maxHardLinked is the number of files checked at every scan. Beyond it every scan is a walk.
	maxHardLinked = 10_000
)

type depth bool

const (
	notified   depth = false // only what notifications name, if they can be trusted
	everything depth = true
)

// pathSet holds names by their folder. The value says whether the file must be read whatever its stamp.
type pathSet map[string]map[string]bool

func (set pathSet) add(dir, name string, reread bool) {
	if set[dir] == nil {
		set[dir] = map[string]bool{}
	}
	set[dir][name] = set[dir][name] || reread
}

// scanner is what one scan leaves for the next. The zero value makes that a full walk.
type scanner struct {
	watcher  *watcher // nil where there are no notifications
	started  time.Time
	walked   time.Time
	rootSeen status
	rules    map[string]ownRules // of the folders that have any
	// hardLinked files can be written by another name, of which their folder is not notified.
	hardLinked map[string]bool
	suspects   pathSet // to be looked at by the next scan
	walkOnly   bool    // set by tests, to compare the two ways
}

func (s *scanner) reset() {
	s.watcher.close()
	*s = scanner{walkOnly: s.walkOnly}
}

// scan brings the store up to date with the project. If rows is not nil, the checkpoints that
// it returns are committed in the same transaction.
func (f *Folder) scan(ctx context.Context, how depth, rows func() []row) error {
	by, recorded := f.suspect()
	err := f.findChanges(ctx, how, by)
	if err == nil && rows != nil {
		err = f.commitRows(rows(), 0)
	} else {
		err = f.db.finish(err)
	}
	if err != nil {
		f.scanner.reset() // the notifications are spent, and what they led to is rolled back
		if errors.Is(err, errOverLimit) {
			f.overLimit.Store(true)
		}
		return err
	}
	f.overLimit.Store(false)
	recorded()
	return nil
}

func (f *Folder) findChanges(ctx context.Context, how depth, by actor) error {
	s, d := &f.scanner, f.db
	root, err := lstat(f.root)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the project's folder is gone; a rollback makes it anew: %w", err)
	} else if err != nil {
		return err
	} else if root.kind != folder {
		return fmt.Errorf("%s is no longer a folder", f.root)
	}
	if root.device != s.rootSeen.device || root.inode != s.rootSeen.inode || !s.watcher.working() && time.Since(s.started) > trustNotifications {
		s.reset()
	}
	if s.started.IsZero() {
		if d.files == 0 || f.overLimit.Load() {
			if err := f.census(ctx); err != nil {
				return err
			}
		}
		s.started, s.rootSeen = time.Now(), root
		s.rules, s.hardLinked, s.suspects = map[string]ownRules{}, map[string]bool{}, pathSet{}
		if !s.walkOnly {
			s.watcher = newWatcher()
		}
	}
	if d.restoring != 0 {
		f.removeTemporaries()
	}

	w := &walk{project: &f.project, scanner: s, ctx: ctx, db: d, by: by, dirty: s.suspects, unrecorded: len(f.rows) == 0}
	s.suspects = pathSet{}
	complete := s.watcher.drain(w.dirty)
	if complete && how == notified && time.Since(s.walked) < trustNotifications {
		err = w.visitDirty()
		complete = !w.newHardLink // its other names may have been written through it
	} else {
		complete = false
	}
	if err == nil && !complete {
		s.walked = time.Now()
		err = w.visitAll()
	}
	if err != nil {
		return err
	}
	if d.restoring != 0 {
		d.exec("DELETE FROM plan")
		d.restoring = 0
	}
	return f.admit(d.totals, 1)
}
