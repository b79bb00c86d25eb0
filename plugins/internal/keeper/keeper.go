// Package keeper is the process that stands between sidecar and a command. It
// adopts every descendant of the command, and kills them all when its stdin,
// the lifeline, ends.
//
// On Unix it takes over during package initialisation, before the rest of the
// binary has spent time and memory on its own. That order holds as long as
// nothing here imports unicode, as strings, bytes, fmt and reflect do.
package keeper

import (
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// PoolArgument starts a keeper that runs one tree after another on request.
	PoolArgument = "__keeper"
	wrapArgument = "__keep"

	// wrapGrace is how long a wrapped program may run after its stdin has ended.
	wrapGrace = time.Second

	exitUsage       = 2
	exitCannotStart = 127
)

// TakeOver returns only if this process was not started as a keeper.
func TakeOver() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case PoolArgument:
		exitWith(serve)
	case wrapArgument:
		exitWith(func() int {
			if len(os.Args) < 3 {
				return fail(exitUsage, "usage: sidecar "+wrapArgument+" PROGRAM [ARGS...]")
			}
			return wrap(os.Args[2:])
		})
	}
}

// exitWith leaves the main goroutine, which is locked to its thread during initialisation.
func exitWith(run func() int) {
	go func() { syscall.Exit(run()) }() // under the race detector, os.Exit would wait a second
	select {}
}

func fail(code int, message string) int {
	_, _ = os.Stderr.WriteString(message + "\n")
	return code
}

// relayStdin returns a copy of stdin for a child, and a channel that closes at its end.
func relayStdin() (*os.File, <-chan struct{}, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(writer, os.Stdin)
		_ = writer.Close()
		_, _ = io.Copy(io.Discard, os.Stdin) // the child may have closed its end first
		close(ended)
	}()
	return reader, ended, nil
}
