package supervisor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk/wire"
)

// hostTools are served by the host itself.
var hostTools = []string{"clarify", "delegate_task"}

// roster is the plugins and what they offer. It never changes; another replaces it.
type roster struct {
	plugins           []*Plugin // the built-in ones first
	tools             tool.Set
	hooks, middleware []*Plugin
	clashes           map[*Plugin][]wire.Problem
	discovering       bool // some plugin is in its first launch
	replaced          chan struct{}
}

// publish makes a new roster. It needs mu.
func (s *Supervisor) publish(plugins []*Plugin) {
	r := &roster{plugins: plugins, clashes: map[*Plugin][]wire.Problem{}, replaced: make(chan struct{})}
	owners := s.assignNames(plugins)
	for _, p := range plugins {
		declared := p.declared.Load()
		if p.spec.Disabled {
			continue
		}
		if declared == nil {
			r.discovering = r.discovering || !p.hasTried()
			if p.spec.Guard || s.cache.guarded(p.Name) {
				r.hooks, r.middleware = append(r.hooks, p), append(r.middleware, p)
			}
			continue
		}
		if declared.manifest.HasHook {
			r.hooks = append(r.hooks, p)
		}
		if declared.manifest.HasMiddleware {
			r.middleware = append(r.middleware, p)
		}
		for _, t := range declared.tools {
			if owner := owners[t.Name]; owner == p.Name {
				r.tools = append(r.tools, t)
			} else {
				r.clashes[p] = append(r.clashes[p], wire.Problem{
					Text: fmt.Sprintf("its tool %s is not offered, because %s has that name", t.Name, owner),
					Mend: "rename the tool, or remove one of the two plugins",
				})
			}
		}
	}
	old := s.roster.Swap(r)
	if old.replaced != nil {
		close(old.replaced)
	}
	for p, clashes := range r.clashes {
		if !slices.Equal(clashes, old.clashes[p]) {
			for _, clash := range clashes {
				p.log.Warn(clash.Text)
			}
		}
	}
	if err := s.cache.save(plugins); err != nil {
		s.options.Log.Warn("the plugins' manifests could not be cached", "error", err)
	}
}

// assignNames says whose each tool name is. Grants and rules name tools, so an
// external plugin keeps a name, also while it is broken, until it gives it up,
// is disabled or is removed.
func (s *Supervisor) assignNames(plugins []*Plugin) map[string]string {
	owners := map[string]string{}
	claim := func(name, owner string) {
		if owners[name] == "" {
			owners[name] = owner
		}
	}
	var external []*Plugin
	for _, p := range plugins {
		if p.builtin() {
			for _, t := range p.declared.Load().tools {
				claim(t.Name, p.Name)
			}
		} else if !p.spec.Disabled {
			external = append(external, p)
		}
	}
	if len(external) == 0 && !s.cache.loaded {
		return owners
	}
	for _, name := range hostTools {
		claim(name, "sidecar itself")
	}
	reserved := maps.Clone(owners)
	for _, p := range external {
		declared := p.declared.Load()
		for _, name := range s.cache.entry(p.Name).Owns {
			if declared == nil || declared.tools.Find(name) != nil {
				claim(name, p.Name)
			}
		}
	}
	for _, p := range external {
		if declared := p.declared.Load(); declared != nil {
			for _, t := range declared.tools {
				claim(t.Name, p.Name)
			}
		}
	}
	owned := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		if reserved[name] == "" {
			owned[owners[name]] = append(owned[owners[name]], name)
		}
	}
	s.cache.setOwners(owned)
	return owners
}
