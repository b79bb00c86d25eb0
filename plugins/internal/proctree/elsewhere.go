package proctree

import (
	"syscall"
	"time"
)

// Elsewhere returns a tree that no keeper of ours holds. The caller fills it in and closes its channels.
func Elsewhere(pid int, stop func(syscall.Signal, time.Duration)) *Tree {
	tree := newTree()
	tree.PID, tree.stop = pid, stop
	return tree
}
