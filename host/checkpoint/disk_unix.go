//go:build unix

package checkpoint

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// A path may have become a FIFO or a symlink since it was looked at.
	openFileFlags   = unix.O_NOFOLLOW | unix.O_NONBLOCK
	openFolderFlags = unix.O_NOFOLLOW | unix.O_DIRECTORY
)

func lstat(path string) (status, error) {
	var raw unix.Stat_t
	err := unix.Lstat(path, &raw)
	for err == unix.EINTR {
		err = unix.Lstat(path, &raw)
	}
	if err != nil {
		return status{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	st := status{
		kind: special, mode: uint32(raw.Mode) & 0o7777, size: raw.Size,
		modified: raw.Mtim.Nano(), changed: raw.Ctim.Nano(), device: uint64(raw.Dev), inode: raw.Ino,
	}
	switch raw.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		st.kind, st.hardLinked = file, raw.Nlink > 1
	case unix.S_IFLNK:
		st.kind, st.mode = link, 0
	case unix.S_IFDIR:
		st.kind = folder
	}
	return st, nil
}

func isLocked(error) bool { return false }

// inheritOwner gives a new file the owner and group of another, as far as this user may.
func inheritOwner(dir *os.Root, name string, from fs.FileInfo) {
	if raw, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = dir.Lchown(name, int(raw.Uid), int(raw.Gid))
	}
}
