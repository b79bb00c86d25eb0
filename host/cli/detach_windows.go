package cli

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached gives the host a hidden console of its own, which its children share.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
