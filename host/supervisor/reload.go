package supervisor

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/wire"
)

var (
	errHostStopping = errors.New("the host is stopping")
	errReloaded     = errors.New("it was reloaded or removed")
)

// Reload replaces the plugins that changed or failed, and the one named by
// restart, and waits until they have declared their tools or failed to.
func (s *Supervisor) Reload(ctx context.Context, specs []Spec, restart string) error {
	named := func(spec Spec) bool { return spec.Name == restart }
	if restart != "" && !slices.ContainsFunc(specs, named) && !slices.Contains(s.Toolsets(), restart) {
		return wire.Refuse(wire.NotFound, "there is no plugin %q; there are: %s", restart, strings.Join(s.Toolsets(), ", "))
	}
	fresh := s.apply(specs, restart)
	startAll(ctx, slices.DeleteFunc(slices.Clone(s.plugins()), func(p *Plugin) bool { return p.hasTried() && !slices.Contains(fresh, p) }))
	return nil
}

// StartAll starts every enabled plugin, and waits until each is running or has failed.
func (s *Supervisor) StartAll(ctx context.Context) { startAll(ctx, s.plugins()) }

func startAll(ctx context.Context, plugins []*Plugin) {
	var group sync.WaitGroup
	for _, p := range plugins {
		if !p.spec.Disabled {
			group.Go(func() { _, _ = p.start(ctx) }) // the plugin's status has the failure
		}
	}
	group.Wait()
}

// apply makes specs the plugins, and returns those that are new.
func (s *Supervisor) apply(specs []Spec, restart string) (fresh []*Plugin) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.stopped {
		return nil
	}
	old, plugins := slices.Clone(s.plugins()), s.build(specs)
	for i, p := range plugins {
		if j := slices.IndexFunc(old, p.sameAs); j >= 0 && p.Name != restart {
			old[j].tuning.Store(p.tuning.Load())
			plugins[i] = old[j]
			old = slices.Delete(old, j, j+1)
		} else {
			fresh = append(fresh, p)
		}
	}
	s.mu.Lock()
	for _, p := range fresh {
		p.recall()
	}
	s.publish(plugins)
	s.mu.Unlock()
	stopAll(old, errReloaded)
	for _, p := range fresh {
		if !p.hasTried() {
			_, _, _ = p.begin()
		}
	}
	return fresh
}

// build gives the built-in plugins first, then the external ones.
func (s *Supervisor) build(specs []Spec) (plugins []*Plugin) {
	add := func(spec Spec, source *sdk.Plugin) {
		var problems []wire.Problem
		found := false
		for _, other := range specs {
			switch {
			case other.Name != spec.Name:
			case found || source != nil && len(other.Command) > 0:
				problems = append(problems, wire.Problem{Text: "another plugin was given this name, and is ignored", Mend: "rename that one in sidecar.toml"})
			default:
				spec, found = other, true
			}
		}
		plugins = append(plugins, s.newPlugin(spec, specs, source, problems))
	}
	for _, source := range s.options.Builtins {
		add(Spec{Name: source.Name}, source)
	}
	for _, spec := range specs {
		if !slices.ContainsFunc(plugins, func(p *Plugin) bool { return p.Name == spec.Name }) {
			add(spec, nil)
		}
	}
	return plugins
}

// sameAs reports whether old can go on in place of p.
func (p *Plugin) sameAs(old *Plugin) bool {
	a, b := p.spec, old.spec
	a.Settings, a.Timeout = b.Settings, b.Timeout
	old.mu.Lock()
	defer old.mu.Unlock()
	return reflect.DeepEqual(a, b) && slices.Equal(p.env, old.env) && p.key == old.key && old.fault == nil
}

// recall declares what is known without starting the plugin. It needs the supervisor's mu.
func (p *Plugin) recall() {
	switch {
	case p.builtin():
		p.declared.Store(p.declare(p.source.Manifest()))
	case p.spec.Disabled:
	default:
		manifest := p.supervisor.cache.manifest(p.Name, p.key)
		if manifest == nil || p.spec.Guard && !manifest.HasHook && !manifest.HasMiddleware {
			return
		}
		p.declared.Store(p.declare(manifest))
	}
	p.settle()
}
