package supervisor

import (
	"context"
	"fmt"
	"os"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// inherited are the only variables of the host that a plugin gets.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "GODEBUG", "GOTRACEBACK", "GORACE",
	"SYSTEMROOT", "PATHEXT", "PROGRAMFILES", "USERPROFILE", "LOCALAPPDATA", "TEMP", "TMP",
}

// life is one process of a plugin, from its launch to its exit.
type life struct {
	ready   chan struct{} // closed once process or err is set
	process *launch.Process
	err     error
	end     context.CancelFunc
}

// start returns the plugin's life, and begins one if there is none. Callers
// share a launch, and one caller's interrupt does not abandon it for the others.
func (p *Plugin) start(ctx context.Context) (*life, error) {
	p.mu.Lock()
	if p.current == nil && p.supervisor.life.Err() == nil {
		ctx, end := context.WithCancel(p.supervisor.life)
		next := &life{ready: make(chan struct{}), end: end}
		p.current = next
		p.lives.Go(func() { p.live(ctx, next) })
	}
	current := p.current
	p.mu.Unlock()
	if current == nil {
		return nil, fmt.Errorf("%w: the host is stopping", launch.ErrNotSent)
	}
	select {
	case <-current.ready:
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", launch.ErrNotSent, ctx.Err())
	}
	if current.err != nil {
		return nil, fmt.Errorf("%w: starting %s: %w", launch.ErrNotSent, p.Name, current.err)
	}
	return current, nil
}

func (p *Plugin) live(ctx context.Context, l *life) {
	options := p.supervisor.options
	cmd := p.command()
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	l.process, l.err = launch.Start(ctx, p.Name, cmd, options.SocketDir, options.Log)
	if l.err != nil {
		p.retire(l)
		close(l.ready)
		return
	}
	close(l.ready)
	options.Log.Debug("plugin started", "plugin", p.Name, "pid", l.process.PID())
	go watchJobs(ctx, l.process, options.JobEnded)

	select {
	case <-l.process.Exited():
	case <-ctx.Done():
	}
	p.retire(l)
	l.process.Stop()
}

// retire ends a life. The next call starts a new one.
func (p *Plugin) retire(l *life) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == l {
		p.current = nil
	}
	l.end()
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

func watchJobs(ctx context.Context, client pluginpb.PluginClient, ended func(*pluginpb.Job)) {
	stream, err := client.WatchJobs(ctx, &pluginpb.Empty{})
	for err == nil {
		var job *pluginpb.Job
		if job, err = stream.Recv(); err == nil {
			ended(job)
		}
	}
}
