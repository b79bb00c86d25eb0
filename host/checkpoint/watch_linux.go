package checkpoint

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxWatches leaves some of the user's allowance to their editor.
	maxWatches = 50_000
	// maxEvents ends a drain that a busy writer would keep going.
	maxEvents = 100_000

	// IN_CLOSE_WRITE is the only sign of a write through mmap.
	watchMask = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE |
		unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	zfsMagic = 0x2fc12fc1
)

// localFileSystems are written only through this kernel, which therefore knows of every change.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// watcher lets the kernel queue notifications until a scan asks for them. The kernel queues one before
// the write returns, so none is late, and nothing wakes up in between. In any doubt the watcher
// closes itself. A closed or nil one does nothing and vouches for nothing.
type watcher struct {
	events, mounts int
	dirs           map[int32]string
	watches        map[string]int32
	buffer         []byte
}

func newWatcher() *watcher {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(events)
		return nil
	}
	return &watcher{events, mounts, map[int32]string{}, map[string]int32{}, make([]byte, 16<<10)}
}

func (w *watcher) working() bool { return w != nil && w.dirs != nil }

func (w *watcher) close() {
	if w.working() {
		_, _ = unix.Close(w.events), unix.Close(w.mounts)
		*w = watcher{}
	}
}

func (w *watcher) add(dir, abs string) {
	if !w.working() {
		return
	}
	var fs unix.Statfs_t
	id, err := unix.InotifyAddWatch(w.events, abs, watchMask)
	if err == nil {
		err = unix.Statfs(abs, &fs)
	}
	if err != nil {
		// A folder that is gone or shut cannot be listed either, and its parent tells when that changes.
		if _, err := kindAfter(err); err != nil {
			w.close()
		}
		return
	}
	watch := int32(id)
	other, known := w.dirs[watch]
	mountedTwice := known && other != dir && sameFolder(abs, strings.TrimSuffix(abs, dir)+"/"+other)
	if mountedTwice || len(w.dirs) > maxWatches || !slices.Contains(localFileSystems, uint32(fs.Type)) {
		w.close()
		return
	}
	if w.watches[dir] != watch {
		w.remove(dir)
	}
	w.dirs[watch], w.watches[dir] = dir, watch
}

func sameFolder(a, b string) bool {
	first, err := os.Lstat(a)
	second, otherErr := os.Lstat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

func (w *watcher) remove(dir string) {
	if !w.working() {
		return
	}
	watch := w.watches[dir]
	delete(w.watches, dir)
	// A renamed folder keeps its watch, which may by now be known under the new name.
	if current, ok := w.dirs[watch]; ok && current == dir {
		delete(w.dirs, watch)
		_, _ = unix.InotifyRmWatch(w.events, uint32(watch)) // it went with a deleted folder
	}
}

// drain adds the paths that were touched since the last drain, and reports whether those are all.
func (w *watcher) drain(touched pathSet) (complete bool) {
	if !w.working() {
		return false
	}
	// A mount changes what a path means, and notifies no folder.
	changed, err := unix.Poll([]unix.PollFd{{Fd: int32(w.mounts), Events: unix.POLLPRI}}, 0)
	complete = err == nil && changed == 0
	for count := 0; count < maxEvents; {
		n, err := unix.Read(w.events, w.buffer)
		if err != nil {
			return complete && err == unix.EAGAIN
		}
		for rest := w.buffer[:n]; len(rest) > 0; count++ {
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			rest = rest[end:]
			switch dir, known := w.dirs[watch]; {
			case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
				complete = false
			case known && len(name) > 0:
				touched.add(dir, string(name), true)
			case known && dir == "": // the project itself; of any other folder its parent tells
				complete = false
			}
		}
	}
	return false
}
