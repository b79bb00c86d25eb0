package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sidecar/sidecar/sdk"
)

// Listing a folder and executing are not restricted. The latter needs read.
const (
	read    = unix.LANDLOCK_ACCESS_FS_READ_FILE
	connect = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	modify  = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	folders = unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR
	write   = modify | folders | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_REFER
	makeDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	// fileRights are those that a rule on anything but a folder may have.
	fileRights = read | modify | connect
)

// The first versions of Landlock that can restrict each of these.
const (
	abiTruncate = 3
	abiTCP      = 4
	abiScopes   = 6
	abiConnect  = 9
	abiUDP      = 10
)

var (
	devices = strings.Fields("/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts " +
		"/dev/dri /dev/kfd /dev/nvidiactl /dev/nvidia-uvm /dev/nvidia0")
	// services look up names and users, take log lines, or are databases that tests use.
	services = strings.Fields("/run/systemd/resolve /run/systemd/userdb /run/systemd/journal /run/nscd /run/avahi-daemon " +
		"/var/lib/sss/pipes /dev/log /run/postgresql /run/mysqld")
)

var abi = sync.OnceValue(func() int {
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version)
})

type ruleset struct {
	key     string
	fd      int
	handled uint64
	seen    seen
	err     error // the first rule that the kernel refused
}

func (r *ruleset) close() { _ = unix.Close(r.fd) }

// restrictions is all that this kernel can enforce of the limits.
func restrictions(limits *sdk.Sandbox) unix.LandlockRulesetAttr {
	since := func(version int, bits uint64) uint64 {
		if abi() < version {
			return 0
		}
		return bits
	}
	const truncate = unix.LANDLOCK_ACCESS_FS_TRUNCATE
	attr := unix.LandlockRulesetAttr{
		Handled_access_fs: read | write&^truncate | makeDevices | since(abiTruncate, truncate) | since(abiConnect, connect),
		Scoped:            since(abiScopes, unix.LANDLOCK_SCOPE_SIGNAL),
	}
	if !limits.Sockets {
		attr.Scoped |= since(abiScopes, unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET)
	}
	if limits.Offline {
		attr.Handled_access_net = since(abiTCP, unix.LANDLOCK_ACCESS_NET_CONNECT_TCP) | since(abiUDP, unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP)
	}
	return attr
}

func build(limits *sdk.Sandbox) (*ruleset, error) {
	attr := restrictions(limits)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, errno
	}
	r := &ruleset{fd: int(fd), handled: attr.Handled_access_fs, seen: seen{}}
	hidden := r.reachable(limits.Hidden)
	var sockets uint64
	if limits.Sockets {
		sockets = connect
	}
	r.allowAround("/", read|sockets, hidden)
	for _, path := range limits.Readable {
		r.allowAround(r.resolve(path), read|sockets, hidden)
	}
	kept := slices.Concat(hidden, limits.Guarded)
	for _, path := range append([]string{"/dev/shm"}, limits.Writable...) {
		r.allowAround(r.resolve(path), read|write|connect, kept)
	}
	for _, path := range limits.WriteBelow {
		r.allow(r.resolve(path), write)
	}
	for _, path := range limits.FoldersBelow {
		r.allow(r.resolve(path), folders)
	}
	for _, path := range devices {
		r.allow(realPath(path), modify)
	}
	for _, path := range services {
		r.allowAround(realPath(path), connect, hidden)
	}
	if r.err != nil {
		r.close()
		return nil, r.err
	}
	return r, nil
}

// realPath is "" for what does not exist.
func realPath(path string) string {
	real, _ := filepath.EvalSymlinks(path)
	return real
}

func (r *ruleset) resolve(path string) string {
	r.seen.note(watch{path: path})
	return realPath(path)
}

// reachable returns the real paths of those that exist and that the user could
// open. Hiding any other would split its folder for nothing.
func (r *ruleset) reachable(paths []string) (found []string) {
	for _, path := range paths {
		for dir := filepath.Dir(path); !r.seen.note(watch{dir, true}) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		real := r.resolve(path) // it may be a link, whose target can change
		if real != "" && !strings.HasPrefix(real, "/dev/null") && (unix.Access(real, unix.R_OK) == nil || unix.Access(real, unix.X_OK) == nil) {
			found = append(found, real)
		}
	}
	return found
}

// allowAround gives rights on a tree, less the exceptions in it. Landlock can
// only add, so a folder on the way to an exception gets nothing itself, and each
// of its other entries gets a rule.
func (r *ruleset) allowAround(root string, rights uint64, exceptions []string) {
	if root == "" || slices.Contains(exceptions, root) {
		return
	}
	prefix := strings.TrimSuffix(root, "/") + "/"
	var inside, names []string
	for _, path := range exceptions {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			name, _, _ := strings.Cut(rest, "/")
			inside, names = append(inside, path), append(names, name) // known even if the folder cannot be listed
		}
	}
	if len(inside) == 0 {
		r.allow(root, rights)
		return
	}
	if info, err := os.Lstat(root); err != nil || !info.IsDir() {
		return
	}
	r.seen.note(watch{root, true})
	if dir, err := os.Open(root); err == nil {
		listed, _ := dir.Readdirnames(-1)
		names = append(names, listed...)
		_ = dir.Close()
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		r.allowAround(prefix+name, rights, inside)
	}
}

// allow does not follow a link: what that points to has its own rule, or must have none.
func (r *ruleset) allow(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) {
		r.err = err
	}
	if err != nil {
		return
	}
	defer func() { _ = unix.Close(fd) }()
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	if rights &= r.handled; rights == 0 {
		return
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// EBADFD is for the kernel's own objects, such as a mounted namespace, which Landlock leaves alone.
	if errno != 0 && errno != unix.EBADFD && r.err == nil {
		r.err = fmt.Errorf("%s: %w", path, errno)
	}
}
