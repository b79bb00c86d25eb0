//go:build unix

package proctree

import (
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// lateness is the longest that a writer can wait for room in a late pump's pipe.
const lateness = 20 * time.Millisecond

// LatePipe copies into sink what is written to theirs, by the time finish returns. It does not watch the
// pipe at first: bash writes a line at a time, and waking for each costs a short command a tenth of its time.
func LatePipe(sink io.Writer) (theirs *os.File, finish func(), err error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	if err = syscall.Pipe(ends[:]); err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, passing(err)
	}
	pump := sync.OnceValue(func() *Pump {
		_ = syscall.SetNonblock(ends[0], true) // fails only for a bad descriptor
		return NewPump(os.NewFile(uintptr(ends[0]), "pipe"), sink)
	})
	timer := time.AfterFunc(lateness, func() { pump() })
	return os.NewFile(uintptr(ends[1]), "pipe"), func() {
		timer.Stop()
		pump().Close()
	}, nil
}
