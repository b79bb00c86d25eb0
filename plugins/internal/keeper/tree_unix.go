//go:build unix

package keeper

import (
	"sync"
	"syscall"
	"time"
)

// killPatience bounds the fight with a process that cannot be killed, such as
// one that belongs to root or waits on a dead disk.
const killPatience = 5 * time.Second

// streams counts stdin, stdout and stderr.
const streams = 3

// tree is a program and all that it started. A keeper has one at a time, so
// every child of the keeper belongs to it.
type tree struct {
	root int
	gone chan struct{}
	mu   sync.Mutex // held to signal and to close gone, so that no signal reaches the next tree
}

func startTree(program *Program, files []uintptr) (*tree, error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if program.Terminal {
		attributes.Setctty, attributes.Ctty = true, 1
	}
	fork := func() (int, error) {
		return syscall.ForkExec(program.Path, program.Args,
			&syscall.ProcAttr{Dir: program.Dir, Env: program.Env, Files: files[:streams], Sys: attributes})
	}
	var root int
	var err error
	switch {
	case len(files) < streams || program.Confined && len(files) == streams:
		err = syscall.EMFILE // descriptors were lost on the way
	case program.Confined:
		root, err = forkConfined(files[streams], fork)
	default:
		root, err = fork()
	}
	if err != nil {
		return nil, err
	}
	return &tree{root: root, gone: make(chan struct{})}, nil
}

// reap collects children until there are none, and reports Exited and Gone.
func (t *tree) reap(report func(Message)) {
	var rootCode, lastCode, options int
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, options, nil)
		if err == syscall.EINTR {
			continue
		}
		if err != nil {
			break
		}
		if pid == 0 {
			report(Message{Exited, rootCode, survivor(t.root)})
			options = 0
			continue
		}
		lastCode = exitCode(status)
		if pid == t.root {
			rootCode, options = lastCode, syscall.WNOHANG
		}
	}
	last := Message{Kind: Gone, A: lastCode}
	if options == syscall.WNOHANG {
		last = Message{Kind: Exited, A: rootCode}
	}
	if hasUnadopted(t.root) {
		if last.Kind == Exited {
			report(Message{Exited, rootCode, t.root})
		}
		last = Message{Kind: Gone}
		for pause := time.Millisecond; hasUnadopted(t.root); pause = min(2*pause, 250*time.Millisecond) {
			time.Sleep(pause)
		}
	}
	t.mu.Lock()
	close(t.gone)
	t.mu.Unlock()
	report(last)
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

func (t *tree) signal(signal syscall.Signal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.gone:
	default:
		signalTree(t.root, signal)
	}
}

// stop signals the tree, and kills what remains after grace. It does not wait.
func (t *tree) stop(signal syscall.Signal, grace time.Duration) {
	t.signal(signal)
	go func() {
		if !t.goneWithin(grace) {
			t.kill()
		}
	}()
}

// kill repeats, because a process may fork between being listed and being killed.
func (t *tree) kill() {
	deadline := time.Now().Add(killPatience)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, 20*time.Millisecond) {
		t.signal(syscall.SIGKILL)
		if t.goneWithin(pause) {
			return
		}
	}
}

func (t *tree) goneWithin(limit time.Duration) bool {
	select {
	case <-t.gone:
		return true
	case <-time.After(limit):
		return false
	}
}
