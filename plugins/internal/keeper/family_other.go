//go:build unix && !linux

package keeper

import (
	"os"
	"syscall"
)

// Without subreapers, a tree is the process group of its root.

// Adopt does nothing here.
func Adopt() error { return nil }

func hasUnadopted(root int) bool { return syscall.Kill(-root, 0) == nil }

func survivor(root int) int { return root }

func signalTree(root int, signal syscall.Signal) { _ = syscall.Kill(-root, signal) }

func watchStdin() (*os.File, <-chan struct{}, error) { return relayStdin() }

func forkConfined(uintptr, func() (int, error)) (int, error) { return 0, syscall.ENOTSUP }
