package files

// All access to the local disk is in this file and its per-system parts.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

func errMoved(path string) error {
	return fmt.Errorf("%s is a symlink or was replaced, so it is not the path that was approved; call the tool again", path)
}

// statJudged describes path, unless a symlink now leads it somewhere that the host did not judge.
func statJudged(path string) (fs.FileInfo, error) {
	if !filepath.IsAbs(path) {
		return nil, errors.New("the host gave no resolved path; set the path argument")
	}
	if parent := filepath.Dir(path); parent != path {
		if _, err := statJudged(parent); err != nil {
			return nil, err
		}
	}
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, errMoved(path)
	}
	return info, err
}

// statFollowing describes what path leads to.
func statFollowing(path string) (fs.FileInfo, error) { return os.Stat(path) }

func sameFile(a, b fs.FileInfo) bool { return os.SameFile(a, b) }

// openJudged opens a regular file for reading.
func openJudged(path string) (io.ReadCloser, fs.FileInfo, error) {
	info, err := statJudged(path)
	if err != nil {
		return nil, nil, err
	}
	file, err := openRegular(os.OpenFile, path, os.O_RDONLY, info)
	if err != nil {
		return nil, nil, err
	}
	if now, err := statJudged(path); err != nil || !sameFile(info, now) {
		_ = file.Close()
		return nil, nil, errMoved(path)
	}
	return file, info, nil
}

// openRegular opens name only if it is the regular file that info describes.
func openRegular(open func(string, int, fs.FileMode) (*os.File, error), name string, flag int, info fs.FileInfo) (*os.File, error) {
	if info.IsDir() {
		return nil, fmt.Errorf(`%s is a folder; list it with search_files and target "files"`, name)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a pipe, socket or device, not a regular file", name)
	}
	file, err := open(name, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !sameFile(info, opened) {
		_ = file.Close()
		return nil, errMoved(name)
	}
	if info.Size() == 0 {
		// Some kernel files pass for regular and then wait for data.
		_ = file.SetReadDeadline(time.Now().Add(2 * time.Second))
	}
	return file, nil
}

// folder is an open directory. Names in it stay in it, whatever happens to its path.
type folder struct{ root *os.Root }

func openFolder(path string) (folder, error) {
	if info, err := statJudged(path); err != nil {
		return folder{}, err
	} else if !info.IsDir() {
		return folder{}, fmt.Errorf("%s is not a folder", path)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return folder{}, err
	}
	info, err := statJudged(path)
	if err != nil {
		_ = root.Close()
		return folder{}, err
	}
	return asFolder(root, info)
}

func asFolder(root *os.Root, want fs.FileInfo) (folder, error) {
	if opened, err := root.Stat("."); err != nil || !sameFile(want, opened) {
		_ = root.Close()
		return folder{}, errMoved(root.Name())
	}
	return folder{root}, nil
}

// makeFolder is openFolder that first creates what is missing.
func makeFolder(path string) (dir folder, created bool, err error) {
	dir, err = openFolder(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return dir, false, err
	}
	parent, _, err := makeFolder(filepath.Dir(path))
	if err != nil {
		return folder{}, false, err
	}
	defer parent.close()
	if err := parent.root.Mkdir(filepath.Base(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return folder{}, false, err
	}
	parent.sync()
	dir, err = openFolder(path)
	return dir, true, err
}

func (f folder) close() { _ = f.root.Close() }

// sync is best effort: Windows and some file systems cannot sync a folder.
func (f folder) sync() {
	if dir, err := f.root.Open("."); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

func (f folder) list() ([]fs.FileInfo, error) {
	dir, err := f.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.Readdir(0)
}

func (f folder) enter(entry fs.FileInfo) (folder, error) {
	root, err := f.root.OpenRoot(entry.Name())
	if err != nil {
		return folder{}, err
	}
	return asFolder(root, entry)
}

func (f folder) open(entry fs.FileInfo) (io.ReadCloser, error) {
	return openRegular(f.root.OpenFile, entry.Name(), os.O_RDONLY, entry)
}

// save gives path this content. old describes the file as it was read, and is nil for a new one.
func save(path string, data []byte, old fs.FileInfo) (foldersCreated bool, err error) {
	dir, created, err := makeFolder(filepath.Dir(path))
	if err == nil {
		defer dir.close()
		err = dir.replace(filepath.Base(path), data, old)
	}
	if err != nil {
		return false, fmt.Errorf("writing %s: %w", path, err)
	}
	return created, nil
}

func (f folder) replace(name string, data []byte, old fs.FileInfo) error {
	if old != nil {
		// A rename alone would replace a read-only file.
		file, err := openRegular(f.root.OpenFile, name, os.O_WRONLY, old)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	temp := ".sidecar-" + rand.Text()[:12] + ".tmp"
	if err := f.create(temp, data, old); err != nil {
		_ = f.root.Remove(temp)
		if old != nil && errors.Is(err, fs.ErrPermission) {
			return f.overwrite(name, data, old) // a writable file in a read-only folder
		}
		return err
	}
	if !f.unchanged(name, old) {
		_ = f.root.Remove(temp)
		return errors.New("another program changed it just now; read it again")
	}
	if old == nil || !hardLinked(filepath.Join(f.root.Name(), name), old) {
		err := f.root.Rename(temp, name)
		if err == nil {
			f.sync()
			return nil
		}
		if old == nil {
			_ = f.root.Remove(temp)
			return err
		}
	}
	// Hard links and mount points need the same inode. The temporary file outlives a crash midway.
	f.sync()
	if err := f.overwrite(name, data, old); err != nil {
		return fmt.Errorf("%w; the new content is beside it in %s", err, temp)
	}
	_ = f.root.Remove(temp)
	return nil
}

// unchanged covers the time that the sync took, after the content was compared.
func (f folder) unchanged(name string, old fs.FileInfo) bool {
	now, err := f.root.Lstat(name)
	if old == nil || err != nil {
		return old == nil && errors.Is(err, fs.ErrNotExist)
	}
	return sameFile(old, now) && now.Size() == old.Size() && now.ModTime().Equal(old.ModTime())
}

func (f folder) create(name string, data []byte, like fs.FileInfo) error {
	mode := fs.FileMode(0o666)
	if like != nil {
		mode = 0o600
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && like != nil {
		copyOwner(file, like) // first, since it clears setuid
		err = file.Chmod(like.Mode())
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (f folder) overwrite(name string, data []byte, old fs.FileInfo) error {
	file, err := openRegular(f.root.OpenFile, name, os.O_WRONLY, old)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return errors.Join(err, file.Sync(), file.Close())
}
