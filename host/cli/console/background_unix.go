//go:build unix

package console

import (
	"os/signal"
	"syscall"
)

// FailBackgroundReads makes a background job's read of the terminal fail, where it would stop the process.
func FailBackgroundReads() { signal.Ignore(syscall.SIGTTIN) }
