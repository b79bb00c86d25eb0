//go:build unix

package proctree

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/keeper"
)

const (
	// keeperPatience is how long a keeper may take to kill, before it is killed itself.
	keeperPatience = 1500 * time.Millisecond
	killedCode     = 128 + int(syscall.SIGKILL)
)

var errKeeperDied = errors.New("the command's keeper process was killed, so the command may or may not have run")

// link is the plugin's end of one keeper.
type link struct {
	pool      *Pool
	process   *os.Process
	lifeline  *net.UnixConn
	idleSince time.Time // guarded by the pool

	mu      sync.Mutex // also orders writes, so that a stop never reaches the next tree
	tree    *Tree      // nil while idle
	started chan error // gets one value for each tree
}

func (l *link) start(spec Spec) (*Tree, error) {
	program := keeper.Program{Path: spec.Path, Dir: spec.Dir, Args: spec.Args, Env: spec.Env, Terminal: spec.Terminal}
	descriptors := []int{int(spec.Files[0].Fd()), int(spec.Files[1].Fd()), int(spec.Files[2].Fd())}
	if spec.Ruleset != nil {
		program.Confined, descriptors = true, append(descriptors, int(spec.Ruleset.Fd()))
	}
	request, rights := program.Encode(), syscall.UnixRights(descriptors...)
	tree, started := newTree(), make(chan error, 1)
	tree.stop = func(signal syscall.Signal, grace time.Duration) { l.stop(tree, signal, grace) }

	l.mu.Lock()
	n, _, err := l.lifeline.WriteMsgUnix(request, rights, nil)
	if err == nil && n < len(request) {
		_, err = l.lifeline.Write(request[n:])
	}
	if err != nil {
		l.mu.Unlock()
		l.hangUp()
		return nil, fmt.Errorf("%w: reaching its keeper: %w", ErrTryAgain, err)
	}
	l.tree, l.started = tree, started
	l.mu.Unlock()
	if err := <-started; err != nil {
		return nil, err
	}
	return tree, nil
}

func (l *link) stop(tree *Tree, signal syscall.Signal, grace time.Duration) {
	l.whileRunning(tree, func() { _, _ = l.lifeline.Write(keeper.StopMessage(signal, grace).Encode()) })
	if !tree.GoneWithin(grace + keeperPatience) {
		l.whileRunning(tree, func() { _ = l.process.Kill() })
	}
}

func (l *link) whileRunning(tree *Tree, act func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tree == tree {
		act()
	}
}

// hangUp makes the keeper kill its tree and exit. Its last reports are still read.
func (l *link) hangUp() { _ = l.lifeline.CloseWrite() }

func (l *link) receive() (keeper.Message, error) {
	var data [keeper.MessageBytes]byte
	_, err := io.ReadFull(l.lifeline, data[:])
	return keeper.DecodeMessage(data[:]), err
}

// listen follows the keeper's reports for as long as it lives.
func (l *link) listen() {
	for {
		report, err := l.receive()
		if err != nil {
			break
		}
		l.handle(report)
	}
	l.pool.forget(l)
	_ = l.lifeline.Close()
	l.mu.Lock()
	tree, started := l.tree, l.started
	l.tree = nil
	l.mu.Unlock()

	l.pool.family.bury(l, tree)
	if tree == nil {
		return
	}
	if tree.PID == 0 {
		started <- errKeeperDied
		return
	}
	select {
	case <-tree.Exited:
	default:
		tree.Code = killedCode
		close(tree.Exited)
	}
	tree.LastCode = killedCode
	close(tree.Gone)
}

func (l *link) handle(report keeper.Message) {
	over := report.Kind == keeper.Refused || report.Kind == keeper.Gone || report.Kind == keeper.Exited && report.B == 0
	l.mu.Lock()
	tree, started := l.tree, l.started
	if over {
		l.tree = nil
	}
	l.mu.Unlock()
	if over {
		l.pool.release(l) // first, so that the caller's next command finds it idle
	}
	switch report.Kind {
	case keeper.Refused:
		started <- passing(syscall.Errno(report.A))
	case keeper.Started:
		tree.PID = report.A
		started <- nil
	case keeper.Exited:
		tree.Code, tree.Survivor = report.A, report.B
		close(tree.Exited)
	}
	if over {
		tree.LastCode = report.A
		close(tree.Gone)
	}
}

// passing marks a shortage of the machine's resources as worth another try.
func passing(err error) error {
	for _, errno := range []syscall.Errno{syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE, syscall.ETXTBSY} {
		if errors.Is(err, errno) {
			return fmt.Errorf("%w: %w", ErrTryAgain, err)
		}
	}
	return err
}
