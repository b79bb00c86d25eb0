//go:build unix

package self

import (
	"os/exec"
	"syscall"
)

// Detach keeps this process's terminal, and its signals, from cmd.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
