//go:build !windows

package cli

import "syscall"

// detached keeps the terminal's signals from the host.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
