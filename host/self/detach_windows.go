package self

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// Detach gives cmd a hidden console of its own, which its children share.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
