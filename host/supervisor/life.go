package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// After one failure a plugin restarts at once. Each further one in a row doubles the pause.
const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = time.Minute
	// backoffWait is the longest pause that a call sits out; it fails rather than wait longer.
	backoffWait = time.Second
)

// life is one process of a plugin, from its launch to its exit.
type life struct {
	ready    chan struct{} // closed once process and declared, or fault, are set
	process  *launch.Process
	declared *declaration
	fault    *fault
	end      context.CancelFunc
}

// begin returns the plugin's life, and begins one if there is none. During a
// backoff it returns how long that lasts, and its cause.
func (p *Plugin) begin() (*life, time.Duration, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, 0, context.Cause(p.life)
	}
	if p.current == nil {
		if pause := time.Until(p.notBefore); pause > 0 {
			return nil, pause, fmt.Errorf("it has failed %d times in a row, and is left alone for %s: %w", p.failures, max(time.Second, pause.Round(time.Second)), p.fault)
		}
		ctx, end := context.WithCancel(p.life)
		next := &life{ready: make(chan struct{}), end: end}
		p.current = next
		p.lives.Go(func() { p.live(ctx, next) })
	}
	return p.current, 0, nil
}

// start waits for a running process. Callers share a launch, and one caller's
// interrupt does not abandon it for the others.
func (p *Plugin) start(ctx context.Context) (*life, error) {
	current, pause, err := p.begin()
	for pause > 0 && pause <= backoffWait && ctx.Err() == nil {
		select {
		case <-time.After(pause):
			current, pause, err = p.begin()
		case <-ctx.Done():
		}
	}
	if err == nil {
		select {
		case <-current.ready:
			if current.fault == nil {
				return current, nil
			}
			err = current.fault
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", launch.ErrNotSent, ctx.Err())
	}
	// What keeps a built-in plugin from starting is the machine's state, which may pass.
	if p.builtin() && p.life.Err() == nil {
		return nil, fmt.Errorf("%w: starting %s: %w", launch.ErrNotSent, p.Name, err)
	}
	return nil, fmt.Errorf("the %s plugin is not available: %w", p.Name, err)
}

func (p *Plugin) live(ctx context.Context, l *life) {
	if l.fault = p.launch(ctx, l); l.fault != nil {
		l.fault.Text = p.supervisor.options.Secrets.Mask(l.fault.Text)
		p.retire(l, l.fault)
		p.giveUp()
		close(l.ready)
		if l.process != nil {
			l.process.Stop()
		}
		return
	}
	p.mu.Lock()
	p.fault = nil
	p.mu.Unlock()
	close(l.ready)
	p.log.Debug("started", "pid", l.process.PID())
	go p.watchJobs(ctx, l.process)

	select {
	case <-l.process.Exited():
		p.retire(l, p.crash(l))
	case <-l.process.Stopping():
		p.retire(l, faultf(p.seeLogs(), "it ignored a cancellation, and was stopped"))
	case <-ctx.Done():
	}
	l.process.Stop()
}

func (p *Plugin) launch(ctx context.Context, l *life) *fault {
	options := p.supervisor.options
	cmd, start, key := self.Plugin(p.Name), launch.Start, ""
	if !p.builtin() {
		if refused := p.checkProgram(); refused != nil {
			return refused
		}
		cmd, start, key = self.Kept(p.spec.Command...), launch.StartKept, cacheKey(p.spec, p.dir())
		if !options.lent { // a client names its servers' folder
			cmd.Dir = p.dir()
			if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
				return faultf("check the rights and the free space there", "its folder cannot be made: %v", err)
			}
		}
	}
	if missing := p.checkSecrets(); missing != nil {
		return missing
	}
	cmd.Env = slices.Clone(p.env)
	var err error
	if l.process, err = start(ctx, p.Name, cmd, options.SocketDir, options.Log); errors.Is(err, launch.ErrVersion) {
		return faultf("update whichever of the two is older", "%v", err)
	} else if err != nil {
		return faultf(p.seeLogs(), "%v", err)
	}
	if p.builtin() {
		l.declared = p.declared.Load()
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	manifest, err := l.process.GetManifest(ctx, &pluginpb.Empty{}, grpc.MaxCallRecvMsgSize(pluginpb.MaxMessageBytes))
	if ctx.Err() != nil {
		return faultf(p.seeLogs(), "it did not list its tools within %s", questionTimeout)
	} else if err != nil {
		return faultf(p.seeLogs(), "it did not list its tools: %s", status.Convert(err).Message())
	}
	if err := checkManifest(manifest); err != nil {
		return faultf("correct the plugin, and run `sidecar plugin reload`", "its manifest is invalid: %v", err)
	}
	l.declared = p.adopt(manifest, key)
	return nil
}

// crash says why a process cannot be reached any more.
func (p *Plugin) crash(l *life) *fault {
	const exitWait = time.Second
	select {
	case <-l.process.Exited():
		return faultf(p.seeLogs(), "it ended (%s)", p.supervisor.options.Secrets.Mask(l.process.Ending()))
	case <-time.After(exitWait):
		return faultf(p.seeLogs(), "it dropped its connection")
	}
}

// retire ends a life that failed. The next call starts a new one.
func (p *Plugin) retire(l *life, why *fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.end()
	if p.current != l || p.life.Err() != nil {
		return
	}
	p.current, p.fault = nil, why
	if p.failures++; p.failures > 1 {
		p.notBefore = time.Now().Add(min(maxBackoff, firstBackoff<<min(p.failures-2, 16)))
	}
	p.log.Error(why.Text)
}

// succeeded ends a run of failures.
func (p *Plugin) succeeded() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures = 0
}

// running returns nil unless the process is up.
func (p *Plugin) running() *launch.Process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		return nil
	}
	select {
	case <-p.current.ready:
		return p.current.process
	default:
		return nil
	}
}
