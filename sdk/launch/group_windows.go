package launch

import (
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps the console's Ctrl-C from reaching a plugin.
func ownProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, HideWindow: true}
}
