//go:build unix

package proctree

import (
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/keeper"
)

const readyTimeout = 10 * time.Second

// family knows which children of this process are keepers.
type family struct {
	mu      sync.Mutex // held while forking, so that a new keeper is never taken for an orphan
	keepers map[int]*link
	closed  bool
	living  sync.WaitGroup
}

// spawn returns a keeper that is ready.
func (f *family) spawn(pool *Pool) (*link, error) {
	l, err := f.fork(pool)
	if err != nil {
		return nil, err
	}
	_ = l.lifeline.SetReadDeadline(time.Now().Add(readyTimeout))
	if _, err := l.receive(); err != nil {
		_, _ = l.process.Kill(), l.lifeline.Close()
		f.bury(l, nil)
		return nil, err
	}
	_ = l.lifeline.SetReadDeadline(time.Time{})
	return l, nil
}

func (f *family) fork(pool *Pool) (*link, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, errClosed
	}
	if err := keeper.Adopt(); err != nil {
		return nil, err
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }()
	process, err := os.StartProcess(self, []string{"sidecar", keeper.PoolArgument}, &os.ProcAttr{
		Dir: "/",
		// One processor for each of the two blocking loops, and one for timers.
		Env:   []string{"GOMAXPROCS=3", "GOGC=25"},
		Files: []*os.File{theirs},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		_ = ours.Close()
		return nil, err
	}
	if f.keepers == nil {
		f.keepers = map[int]*link{}
	}
	l := &link{pool: pool, process: process, lifeline: ours}
	f.keepers[process.Pid] = l
	f.living.Add(1)
	return l, nil
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "lifeline"), os.NewFile(uintptr(pair[1]), "lifeline")
	defer func() { _ = file.Close() }()
	connection, err := net.FileConn(file)
	if err != nil {
		_ = theirs.Close()
		return nil, nil, err
	}
	return connection.(*net.UnixConn), theirs, nil
}

// bury collects a keeper that has hung up, and kills what remains of its tree, if it had one.
func (f *family) bury(l *link, tree *Tree) {
	defer f.living.Done()
	_, _ = l.process.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.keepers[l.process.Pid] == l {
		delete(f.keepers, l.process.Pid)
	}
	if tree != nil {
		f.killOrphans(tree)
	}
}

func (f *family) close() {
	f.mu.Lock()
	f.closed = true
	for _, l := range f.keepers {
		l.hangUp()
		defer time.AfterFunc(keeperPatience, func() { _ = l.process.Kill() }).Stop()
	}
	f.mu.Unlock()
	f.living.Wait()
}
