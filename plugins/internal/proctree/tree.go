// Package proctree runs programs so that nothing they start outlives its owner.
// A process that uses a [Pool] must start all of its children through it: any
// other child is taken for the orphan of a dead keeper.
package proctree

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// ErrTryAgain marks a program that certainly did not start, for a reason that may pass.
var ErrTryAgain = errors.New("the command could not be started yet")

var errClosed = errors.New("the plugin is stopping")

// Spec says what to run.
type Spec struct {
	Path, Dir string
	Args, Env []string // Args includes the program's name
	// Files are stdin, stdout and stderr. The caller closes its copies after Start.
	Files [3]*os.File
	// Terminal makes stdout, from [OpenTerminal], the controlling terminal.
	Terminal bool
	// Ruleset, from sandbox.Ruleset, confines the program. The caller closes it after
	// Start, and only then may give the program untrusted code to run, as on its stdin.
	Ruleset *os.File
}

// Tree is a running program and all that it started.
type Tree struct {
	PID int
	// Exited is closed when the program itself has ended, and Gone when everything has.
	Exited, Gone chan struct{}

	// Code is the program's exit code, 128+N for signal N. Survivor is a process
	// that it left behind, or 0. Read both after Exited.
	Code, Survivor int
	// LastCode is the exit code of the last process to end. Read it after Gone.
	LastCode int
	// Lost says why the end of a remote tree was not seen. Read it after Gone.
	Lost error

	stop func(syscall.Signal, time.Duration)
}

func newTree() *Tree { return &Tree{Exited: make(chan struct{}), Gone: make(chan struct{})} }

// Stop signals the whole tree, kills what remains after grace, and returns when it is gone.
func (t *Tree) Stop(signal syscall.Signal, grace time.Duration) {
	t.stop(signal, grace)
	<-t.Gone
}

// GoneWithin waits that long at most for the tree to end.
func (t *Tree) GoneWithin(limit time.Duration) bool {
	select {
	case <-t.Gone:
		return true
	case <-time.After(limit):
		return false
	}
}
