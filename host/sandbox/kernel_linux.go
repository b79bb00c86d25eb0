package sandbox

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// probe returns the kernel's version of Landlock, or 0 and why there is none.
func probe() (abi int, why string) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return 0, "Landlock is switched off in this kernel; add it to the lsm= boot option"
	case errno != 0:
		return 0, "this kernel or container offers no Landlock"
	case version < 2:
		return 0, "Landlock before Linux 5.19 would forbid moving files between folders"
	}
	return int(version), ""
}

func ownedByUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
