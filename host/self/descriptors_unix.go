//go:build unix

package self

import (
	"os"
	"strconv"
	"syscall"
)

// KeepDescriptors keeps what a careless parent left open from this process's
// children: a command could use it, and a detached host would hold it for good.
func KeepDescriptors() {
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}
