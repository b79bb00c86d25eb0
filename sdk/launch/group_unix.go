//go:build unix

package launch

import (
	"os/exec"
	"syscall"
)

// ownProcessGroup keeps a signal to the host's group, such as Ctrl-C or a
// launcher's SIGKILL, from ending a plugin before it has cleaned up.
func ownProcessGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
