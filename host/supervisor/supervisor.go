// Package supervisor starts plugin processes on demand, keeps the faults of
// each to its own calls, and stops them.
package supervisor

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	// discoveryWait is how long after a new plugin's launch turns wait for its tools.
	discoveryWait = time.Second
	// lastCall is how long an external plugin's calls have to end once the host is stopping.
	lastCall = 300 * time.Millisecond
)

// Options are what the supervisor needs from the host.
type Options struct {
	Builtins []*sdk.Plugin
	Specs    []Spec
	// Getenv reads the host's environment and its .env file.
	Getenv  func(name string) string
	Secrets *secret.Set
	// CacheFile keeps manifests from one host to the next.
	CacheFile string
	// DataDir holds the folder that each external plugin starts in. The host's own may be a
	// project, where `python3 -m NAME` or `npx NAME` would find code that the user never chose.
	DataDir string
	// SocketDir is a private folder with a short path.
	SocketDir string
	Log       hclog.Logger
	// JobEnded is called for each background job that ends.
	JobEnded func(*pluginpb.Job)

	lent bool // see [Supervisor.Lend]
}

// Supervisor owns every plugin process. It is safe for concurrent use.
type Supervisor struct {
	options Options
	roster  atomic.Pointer[roster]

	changing sync.Mutex // held while plugins are replaced or stopped
	stopped  bool

	mu    sync.Mutex // held to replace the roster, and to use the cache
	cache *cache
}

// New starts only the external plugins whose manifest is not cached, in the background.
func New(options Options) *Supervisor {
	s := &Supervisor{options: options, cache: &cache{path: options.CacheFile}}
	s.roster.Store(&roster{})
	s.apply(options.Specs, "")
	return s
}

func (s *Supervisor) plugins() []*Plugin { return s.roster.Load().plugins }

// builtinNamed is nil if that plugin is disabled or has been replaced by the user's own.
func (s *Supervisor) builtinNamed(name string) *Plugin {
	plugins := s.plugins()
	if i := slices.IndexFunc(plugins, func(p *Plugin) bool { return p.Name == name && p.builtin() && !p.spec.Disabled }); i >= 0 {
		return plugins[i]
	}
	return nil
}

// Warm starts a built-in plugin in the background, for a call that is about to come.
func (s *Supervisor) Warm(name string) {
	if p := s.builtinNamed(name); p != nil {
		_, _, _ = p.begin() // the call will meet any error
	}
}

// Discovered gives plugins that have just been launched a moment to declare
// their tools, and tries those again that failed to. Calls need no more than
// that: see [Supervisor.Hooks] and [Supervisor.AwaitNewTools].
func (s *Supervisor) Discovered(ctx context.Context) {
	for _, p := range s.plugins() {
		if p.hasTried() && p.declared.Load() != nil || p.spec.Disabled {
			continue
		}
		select {
		case <-p.tried:
			_, _, _ = p.begin()
		case <-time.After(time.Until(p.born.Add(discoveryWait))):
		case <-ctx.Done():
		}
	}
}

// AwaitNewTools waits for the first launch of the plugins whose tools are unknown, or until one declares this tool.
func (s *Supervisor) AwaitNewTools(ctx context.Context, name string) {
	for {
		r := s.roster.Load()
		if r.tools.Find(name) != nil || !r.discovering {
			return
		}
		select {
		case <-r.replaced:
		case <-ctx.Done():
			return
		}
	}
}

// Toolsets names every plugin, enabled or not.
func (s *Supervisor) Toolsets() []string {
	var names []string
	for _, p := range s.plugins() {
		names = append(names, p.Name)
	}
	return names
}

// Tools lists what is known so far. The caller must not change the list.
func (s *Supervisor) Tools() tool.Set { return slices.Clip(s.roster.Load().tools) }

// Hooks lists the plugins that see each call before it is judged. A guard that
// has not declared itself is among them, so no call gets past it unseen.
func (s *Supervisor) Hooks() []*Plugin { return s.roster.Load().hooks }

// Middleware lists the plugins that surround each execution, outermost first.
func (s *Supervisor) Middleware() []*Plugin { return s.roster.Load().middleware }

// PrepareToStop keeps an external plugin that ignores cancellation from holding up the host's stop.
func (s *Supervisor) PrepareToStop() {
	time.AfterFunc(lastCall, func() {
		stopAll(slices.DeleteFunc(slices.Clone(s.plugins()), (*Plugin).builtin), errHostStopping)
	})
}

// Stop returns when every plugin process has ended.
func (s *Supervisor) Stop() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.stopped = true
	stopAll(s.plugins(), errHostStopping)
}

func stopAll(plugins []*Plugin, why error) {
	for _, p := range plugins {
		p.close(why)
	}
	for _, p := range plugins {
		p.lives.Wait()
	}
}
