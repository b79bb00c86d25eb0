package checkpoint

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// Options narrow or widen a restore.
type Options struct {
	// File restores only this file or folder, whoever changed it. It is absolute or relative to the project.
	File string
	// All reverts the user's edits too. Files that the user has added stay.
	All bool
	// Session takes back only what that session's agent changed, whoever took the checkpoint.
	Session string
	DryRun  bool
}

// Restored says what a restore did, or would do. Paths are as in Change.
type Restored struct {
	To                Checkpoint
	Restored, Deleted []string
	// KeptUserEdits differ from the checkpoint because the user changed them. One that the
	// agent changed afterwards went back to the user's version, and is in Restored too.
	KeptUserEdits []string
	// Oversize and Ignored name up to 100 paths each of which the store has no copy.
	Oversize, Ignored []string
	Failed            []Failure // if there is any, the restore is no success
	UndidRestore      bool
	// All says that the user's edits were reverted too, on request or because the checkpoint was taken by hand.
	All bool
}

// Failure is a path that should have been restored and was not.
type Failure struct{ Path, Why string }

// Restore takes the project back to a checkpoint, after taking one that undoes the restore.
func (f *Folder) Restore(ctx context.Context, hash string, o Options) (result Restored, err error) {
	only, err := f.chosenPath(o.File)
	if err != nil {
		return Restored{}, err
	}
	err = f.inTurn(ctx, func(ctx context.Context) error {
		target, err := f.find(hash)
		if err != nil {
			return err
		}
		if !o.DryRun {
			_ = os.Mkdir(f.root, 0o700) // in case the project itself was deleted; the scan reports a failure
		}
		if err := f.scan(ctx, everything, nil); err != nil {
			return err
		}
		p, err := f.plan(target, only, o)
		if err = f.db.finish(err); err != nil {
			return err
		}
		if !o.DryRun {
			err = f.carryOut(ctx, p, target)
		}
		result = p.report()
		return err
	})
	return result, err
}

func (f *Folder) chosenPath(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	abs := filepath.Join(f.root, name)
	if filepath.IsAbs(name) {
		abs = filepath.Clean(name)
	}
	path, ok := relative(f.root, abs)
	if !ok { // the project may have been named through a symlink
		path, ok = relative(f.root, filepath.Join(resolve(filepath.Dir(abs)), filepath.Base(abs)))
	}
	switch {
	case !ok:
		return "", fmt.Errorf("%q is outside the project", name)
	case path == "":
		return "", fmt.Errorf("%q is the whole project; name no file to restore that", name)
	case insideGit(path):
		return "", fmt.Errorf("%q is inside .git, which is never restored", name)
	}
	return path, nil
}

func (f *Folder) carryOut(ctx context.Context, p *plan, target row) error {
	w, err := f.newWriter()
	if err != nil {
		return err
	}
	defer w.close()
	steps := p.sorted()
	rows := f.addRow(fmt.Sprintf("pre-rollback snapshot (restoring to %s)", target.Hash[:8]), beforeRestore)
	f.db.restoring, w.temporary = actor(rows[0].id), temporaryName(rows[0].id)
	for _, s := range steps {
		f.db.exec("INSERT OR REPLACE INTO plan VALUES (?, ?)", s.path, s.to)
		// A read-only folder is opened up for a moment, and stays so after a kill.
		if dir := parent(s.path); dir != "" {
			if now := f.db.entry(dir).state; now.kind() == folder && now.mode()&0o700 != 0o700 {
				f.db.exec("INSERT OR IGNORE INTO plan VALUES (?, ?)", dir, now)
			}
		}
	}
	if err := f.commitRows(rows, target.id); err != nil {
		return err
	}

	pass := func(steps iter.Seq2[int, difference], do func(difference) error) {
		for _, s := range steps {
			if _, planned := p.steps[s.path]; !planned {
				continue
			}
			err := ctx.Err()
			if err == nil {
				err = do(s)
			}
			if err != nil {
				p.fail(s.path, err.Error())
				dir, name := split(s.path)
				f.scanner.suspects.add(dir, name, true)
			}
		}
	}
	pass(slices.Backward(steps), w.clear)
	pass(slices.All(steps), w.create)
	for _, failure := range w.setFolderModes(p.sorted()) {
		p.fail(failure.Path, failure.Why)
	}
	for _, s := range steps {
		dir, name := split(s.path)
		f.scanner.suspects.add(dir, name, false)
	}
	if err := f.db.finish(nil); err != nil {
		return err
	}
	// If this fails the plan stays, and the next scan records the writes.
	_ = f.scan(ctx, notified, nil)
	return nil
}
