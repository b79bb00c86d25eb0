package proctree

import (
	"context"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/keeper"
)

// Pool runs each tree in a Job Object of its own. The zero value is ready.
type Pool struct {
	mu     sync.Mutex
	jobs   map[*Tree]keeper.Job
	closed bool
}

// Start runs a program.
func (p *Pool) Start(ctx context.Context, spec Spec) (*Tree, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	cmd := &exec.Cmd{
		Path: spec.Path, Args: spec.Args, Dir: spec.Dir, Env: spec.Env,
		Stdin: spec.Files[0], Stdout: spec.Files[1], Stderr: spec.Files[2],
	}
	job, err := keeper.StartInJob(cmd)
	if err != nil {
		return nil, err
	}
	tree := newTree()
	tree.PID = cmd.Process.Pid
	tree.stop = func(signal syscall.Signal, _ time.Duration) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if job, running := p.jobs[tree]; running {
			job.Kill(128 + int(signal))
		}
	}
	if p.jobs == nil {
		p.jobs = map[*Tree]keeper.Job{}
	}
	p.jobs[tree] = job
	go p.follow(cmd, job, tree)
	return tree, nil
}

func (p *Pool) follow(cmd *exec.Cmd, job keeper.Job, tree *Tree) {
	_ = cmd.Wait()
	tree.Code = cmd.ProcessState.ExitCode()
	if !job.Empty() {
		tree.Survivor = tree.PID
	}
	close(tree.Exited)
	for pause := time.Millisecond; !job.Empty(); pause = min(2*pause, 250*time.Millisecond) {
		time.Sleep(pause)
	}
	p.mu.Lock()
	delete(p.jobs, tree)
	p.mu.Unlock()
	job.Close()
	close(tree.Gone)
}

// Warm does nothing: there is no keeper to start.
func (*Pool) Warm() {}

// Close kills every tree and returns when they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	var trees []*Tree
	for tree := range p.jobs {
		trees = append(trees, tree)
	}
	p.mu.Unlock()
	for _, tree := range trees {
		tree.Stop(syscall.SIGKILL, 0)
	}
}
