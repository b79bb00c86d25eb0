//go:build unix

package remote

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// duplicate avoids Fd, which would make the file blocking.
func duplicate(file *os.File) (*os.File, error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	var copied int
	controlErr := raw.Control(func(descriptor uintptr) { copied, err = unix.FcntlInt(descriptor, unix.F_DUPFD_CLOEXEC, 0) })
	if err := cmp.Or(controlErr, err); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(copied), file.Name()), nil
}
