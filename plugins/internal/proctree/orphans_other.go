//go:build unix && !linux

package proctree

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func (*family) killOrphans(tree *Tree) {
	if tree.PID > 1 {
		_ = syscall.Kill(-tree.PID, syscall.SIGKILL)
	}
}
