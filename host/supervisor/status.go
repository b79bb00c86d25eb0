package supervisor

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/sidecar/sidecar/sdk/wire"
)

// Status describes every plugin. It starts nothing.
func (s *Supervisor) Status() (list []wire.Plugin) {
	r := s.roster.Load()
	for _, p := range r.plugins {
		status := wire.Plugin{
			Name: p.Name, State: wire.PluginIdle, Builtin: p.builtin(), Trusted: p.builtin() || p.spec.Trusted,
			Guard: slices.Contains(r.hooks, p) || slices.Contains(r.middleware, p),
			Tools: []wire.PluginTool{}, Problems: []wire.Problem{},
		}
		for _, t := range r.tools.In([]string{p.Name}) {
			status.Tools = append(status.Tools, wire.PluginTool{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.SchemaJson)})
		}
		p.addState(&status)
		list = append(list, status)
		if !p.spec.Disabled {
			list[len(list)-1].Problems = append(append(status.Problems, p.tuning.Load().problems...), r.clashes[p]...)
		}
	}
	return list
}

func (p *Plugin) addState(status *wire.Plugin) {
	process := p.running()
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.spec.Disabled:
		status.State = wire.PluginDisabled
	case process != nil:
		status.State, status.PID = wire.PluginRunning, process.PID()
	case p.fault != nil:
		status.State, status.Problems = wire.PluginFailed, append(status.Problems, p.fault.Problem)
	case p.current != nil:
		status.State = wire.PluginStarting
	}
}

// Try launches the one plugin of options.Specs outside any host, and says how that went.
func Try(ctx context.Context, options Options) wire.Plugin {
	LearnSecrets(options.Specs, options.Getenv, options.Secrets)
	s := New(options)
	defer s.Stop()
	select {
	case <-s.plugins()[0].tried:
	case <-ctx.Done():
	}
	return s.Status()[0]
}
