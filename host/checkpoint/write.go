package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

var errChanged = errors.New("it changed during the restore, and was left as it is")

// writer changes the project. It reaches each folder name by name from the root, and
// follows no symlink: even one that stays in the project could lead into a .git.
type writer struct {
	db        *db
	root      *os.Root
	temporary string
	dir       string
	current   *os.Root // dir, or nil
	// unlocked holds the modes of read-only folders that were made writable.
	unlocked map[string]fs.FileMode
}

func temporaryName(restore int64) string { return fmt.Sprintf(".sidecar-restore-%d.tmp", restore) }

func (f *Folder) newWriter() (*writer, error) {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return nil, err
	}
	return &writer{db: f.db, root: root, unlocked: map[string]fs.FileMode{}}, nil
}

func (w *writer) close() {
	w.leave()
	_ = w.root.Close()
}

func (w *writer) leave() {
	if w.current != nil && w.current != w.root {
		_ = w.current.Close()
	}
	w.current = nil
}

// open returns a folder, which is valid until the next call.
func (w *writer) open(dir string) (*os.Root, error) {
	if w.current != nil && w.dir == dir {
		return w.current, nil
	}
	w.leave()
	w.dir, w.current = dir, w.root
	for name := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		next, err := openChild(w.current, name)
		if w.leave(); err != nil {
			return nil, err
		}
		w.current = next
	}
	return w.current, nil
}

func openChild(dir *os.Root, name string) (*os.Root, error) {
	named, err := dir.Lstat(name)
	if err != nil {
		return nil, err
	} else if !named.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", name)
	}
	child, err := dir.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = child.Close()
		return nil, errChanged
	}
	return child, nil
}

// beside returns the folder of path, made writable, and the name in it.
func (w *writer) beside(path string) (*os.Root, string, error) {
	above, name := split(path)
	dir, err := w.open(above)
	if err != nil {
		return nil, "", err
	}
	if info, err := dir.Stat("."); err == nil && info.Mode()&0o200 == 0 && dir.Chmod(".", info.Mode()|0o700) == nil {
		w.unlocked[above] = info.Mode()
	}
	return dir, name, nil
}

// verify checks by content that name holds what the store has a copy of.
func (w *writer) verify(dir *os.Root, name string, expected state) error {
	info, err := dir.Lstat(name)
	if expected == 0 && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	sum, size := w.db.describe(expected)
	hash := sha256.New()
	switch k := expected.kind(); {
	case k == folder && info.IsDir():
		return nil
	case k == link && info.Mode().Type() == fs.ModeSymlink:
		target, err := dir.Readlink(name)
		if err != nil {
			return err
		}
		hash.Write([]byte(target))
	case k == file && info.Mode() == expected.fileMode():
		f, err := dir.OpenFile(name, os.O_RDONLY|openFileFlags, 0)
		if err != nil {
			return err
		}
		_, err = io.Copy(hash, io.LimitReader(f, size+1))
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		if after, err := dir.Lstat(name); err != nil || !os.SameFile(info, after) || !after.ModTime().Equal(info.ModTime()) {
			return errChanged
		}
	default:
		return errChanged
	}
	if !bytes.Equal(hash.Sum(nil), sum) {
		return errChanged
	}
	return nil
}

// replaced reports whether a rename or a chmod cannot take the step alone.
func replaced(s difference) bool {
	return s.from != 0 && (s.to == 0 || (s.from.kind() == folder) != (s.to.kind() == folder))
}

// clear removes what has to go. A folder goes only if it is empty.
func (w *writer) clear(s difference) error {
	if !replaced(s) {
		return nil
	}
	dir, name, err := w.beside(s.path)
	if err == nil {
		err = w.verify(dir, name, s.from)
	}
	if err == nil {
		err = dir.Remove(name)
	}
	if err == nil {
		delete(w.unlocked, s.path)
	}
	return err
}

func (w *writer) create(s difference) error {
	if replaced(s) {
		s.from = 0
	}
	if s.to == 0 || s.from.kind() == folder {
		return nil
	}
	dir, name, err := w.beside(s.path)
	if err != nil {
		return err
	}
	if s.to.kind() == folder {
		if err := dir.Mkdir(name, s.to.fileMode().Perm()|0o700); err != nil {
			return err
		}
		w.inherit(dir, name, ".")
		return nil
	}
	// A new file and a rename, so that nobody sees half of it and no hard link is written through.
	if err = w.writeTemporary(dir, name, s.to); err == nil {
		err = w.verify(dir, name, s.from)
	}
	if err == nil {
		err = dir.Rename(w.temporary, name)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		_ = dir.Remove(w.temporary)
	}
	return err
}

// inherit gives name the owner of model, or else of its folder.
func (w *writer) inherit(dir *os.Root, name, model string) {
	info, err := dir.Lstat(model)
	if err != nil {
		info, err = dir.Stat(".")
	}
	if err == nil {
		inheritOwner(dir, name, info)
	}
}

func (w *writer) writeTemporary(dir *os.Root, name string, s state) error {
	data, err := w.db.content(s)
	if err != nil {
		return err
	}
	if s.kind() == link {
		if err := dir.Symlink(string(data), w.temporary); err != nil {
			return err
		}
		w.inherit(dir, w.temporary, name)
		return nil
	}
	f, err := dir.OpenFile(w.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	w.inherit(dir, w.temporary, name)
	return errors.Join(err, f.Chmod(s.fileMode()), f.Close())
}

// setFolderModes comes last, deepest first, because a mode may forbid writing.
func (w *writer) setFolderModes(steps []difference) (failed []Failure) {
	modes := w.unlocked
	for _, s := range steps {
		if s.to.kind() == folder {
			modes[s.path] = s.to.fileMode()
		}
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		dir, err := w.open(path)
		if err == nil {
			err = dir.Chmod(".", modes[path])
		}
		if err != nil {
			failed = append(failed, Failure{path, err.Error()})
		}
	}
	return failed
}

// removeTemporaries clears up after a restore that may have been killed. One that
// stays is a stray file and no loss.
func (f *Folder) removeTemporaries() {
	w, err := f.newWriter()
	if err != nil {
		return
	}
	defer w.close()
	var path string
	done := map[string]bool{}
	f.db.each("SELECT path FROM plan", nil, func() {
		if above := parent(path); !done[above] {
			done[above] = true
			if dir, err := w.open(above); err == nil {
				_ = dir.Remove(temporaryName(int64(f.db.restoring)))
			}
		}
	}, &path)
}
