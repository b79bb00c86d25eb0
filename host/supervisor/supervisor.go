// Package supervisor starts plugin processes on demand and stops them.
package supervisor

import (
	"context"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Options are what the supervisor needs from the host.
type Options struct {
	Builtins []*sdk.Plugin
	Specs    []Spec
	// SocketDir is a private folder with a short path.
	SocketDir string
	Log       hclog.Logger
	// JobEnded is called for each background job that ends.
	JobEnded func(*pluginpb.Job)
}

// Supervisor owns every plugin process. It is safe for concurrent use.
type Supervisor struct {
	options Options
	life    context.Context
	stop    context.CancelFunc
	plugins []*Plugin // the built-in ones first, so that their tools keep their names
}

// New starts no built-in plugin. It asks the others for their tools in the background.
func New(options Options) *Supervisor {
	s := &Supervisor{options: options}
	s.life, s.stop = context.WithCancel(context.Background())
	for _, builtin := range options.Builtins {
		s.plugins = append(s.plugins, s.builtin(builtin))
	}
	for _, spec := range options.Specs {
		if len(spec.Command) > 0 {
			s.plugins = append(s.plugins, s.external(spec))
		}
	}
	return s
}

// Discovered waits until every plugin has declared its tools or failed to.
func (s *Supervisor) Discovered(ctx context.Context) {
	for _, p := range s.plugins {
		select {
		case <-p.discovered:
		case <-ctx.Done():
		}
	}
}

// Toolsets names every plugin.
func (s *Supervisor) Toolsets() []string {
	var names []string
	for _, p := range s.plugins {
		names = append(names, p.Name)
	}
	return names
}

// Tools lists what is known so far. The first plugin to claim a name keeps it.
func (s *Supervisor) Tools() tool.Set {
	var set tool.Set
	for _, p := range s.plugins {
		for _, t := range p.declaration().tools {
			if set.Find(t.Name) == nil {
				set = append(set, t)
			}
		}
	}
	return set
}

// Hooks lists the plugins that see each call before it is judged.
func (s *Supervisor) Hooks() []*Plugin { return s.having((*pluginpb.Manifest).GetHasHook) }

// Middleware lists the plugins that surround each execution, outermost first.
func (s *Supervisor) Middleware() []*Plugin { return s.having((*pluginpb.Manifest).GetHasMiddleware) }

func (s *Supervisor) having(feature func(*pluginpb.Manifest) bool) (found []*Plugin) {
	for _, p := range s.plugins {
		if feature(p.declaration().manifest) {
			found = append(found, p)
		}
	}
	return found
}

// Jobs lists a session's background jobs, or everyone's for an empty id.
func (s *Supervisor) Jobs(ctx context.Context, sessionID string) (jobs []*pluginpb.Job) {
	var mu sync.Mutex
	s.eachRunning(ctx, func(ctx context.Context, client pluginpb.PluginClient) {
		list, _ := client.ListJobs(ctx, &pluginpb.SessionRef{SessionId: sessionID}) // a plugin need not have jobs
		mu.Lock()
		defer mu.Unlock()
		jobs = append(jobs, list.GetJobs()...)
	})
	return jobs
}

// EndSession has every running plugin drop a session's state and processes.
func (s *Supervisor) EndSession(ctx context.Context, sessionID string) {
	s.eachRunning(ctx, func(ctx context.Context, client pluginpb.PluginClient) {
		_, _ = client.EndSession(ctx, &pluginpb.SessionRef{SessionId: sessionID}) // a plugin need not have state
	})
}

func (s *Supervisor) eachRunning(ctx context.Context, do func(context.Context, pluginpb.PluginClient)) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	var group sync.WaitGroup
	for _, p := range s.plugins {
		if process := p.running(); process != nil {
			group.Go(func() { do(ctx, process) })
		}
	}
	group.Wait()
}

// Stop returns when every plugin process has ended.
func (s *Supervisor) Stop() {
	s.stop()
	var group sync.WaitGroup
	for _, p := range s.plugins {
		group.Go(p.lives.Wait)
	}
	group.Wait()
}
