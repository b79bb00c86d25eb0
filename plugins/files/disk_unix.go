//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

func hardLinked(_ string, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyOwner keeps as much as this user may: only root can give a file away.
func copyOwner(file *os.File, from fs.FileInfo) {
	stat := from.Sys().(*syscall.Stat_t)
	if file.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}
