package launch

import (
	"os"
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps the console's Ctrl-C from reaching a plugin.
func ownProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP, HideWindow: true}
}

// force may kill a keeper too, because its Job Object takes the tree with it.
func force(process *os.Process, _ bool) { _ = process.Kill() }
