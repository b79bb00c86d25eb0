//go:build unix

package launch

import (
	"os"
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps a signal to the host's group, such as Ctrl-C or a
// launcher's SIGKILL, from ending a plugin before it has cleaned up.
func ownProcessGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// force deals with a process that has outstayed its grace. A keeper is only
// woken, in case it was suspended: it kills its tree within a bounded time, and
// killing the keeper would set that tree free.
func force(process *os.Process, isKeeper bool) {
	if isKeeper {
		_ = process.Signal(syscall.SIGCONT)
	} else {
		_ = process.Kill()
	}
}
