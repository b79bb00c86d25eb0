package supervisor

import (
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Plugin is one plugin, whether or not its process is running.
type Plugin struct {
	Name string

	supervisor *Supervisor
	command    func() *exec.Cmd
	settings   string

	discovered chan struct{} // closed once declared is final
	declared   atomic.Pointer[declaration]

	mu      sync.Mutex
	current *life          // nil while no process is running or starting
	lives   sync.WaitGroup // every life that has not ended
}

type declaration struct {
	manifest *pluginpb.Manifest
	tools    tool.Set
}

func (p *Plugin) declaration() declaration {
	if declared := p.declared.Load(); declared != nil {
		return *declared
	}
	return declaration{}
}

func (p *Plugin) declare(manifest *pluginpb.Manifest, builtin, trusted bool) {
	declared := &declaration{manifest: manifest}
	for _, t := range manifest.Tools {
		declared.tools = append(declared.tools, &tool.Tool{Tool: t, Toolset: p.Name, Builtin: builtin, Trusted: trusted, Backend: p})
	}
	p.declared.Store(declared)
}

// builtin reads the manifest in this process, so that listing tools starts nothing.
func (s *Supervisor) builtin(source *sdk.Plugin) *Plugin {
	p := &Plugin{Name: source.Name, supervisor: s, discovered: make(chan struct{})}
	p.command = func() *exec.Cmd { return self.Plugin(source.Name) }
	p.declare(source.Manifest(), true, true)
	close(p.discovered)
	return p
}

func (s *Supervisor) external(settings Spec) *Plugin {
	name := settings.Name
	p := &Plugin{Name: name, supervisor: s, discovered: make(chan struct{})}
	p.command = func() *exec.Cmd {
		cmd := self.Kept(settings.Command...)
		cmd.Env = slices.Clone(settings.ExtraEnv)
		return cmd
	}
	if encoded, err := json.Marshal(settings.Settings); err == nil && settings.Settings != nil {
		p.settings = string(encoded)
	}
	go func() {
		defer close(p.discovered)
		manifest, err := ask(s.life, p, func(ctx context.Context, client pluginpb.PluginClient) (*pluginpb.Manifest, error) {
			return client.GetManifest(ctx, &pluginpb.Empty{})
		})
		if err != nil {
			s.options.Log.Error("plugin has no tools", "plugin", name, "error", err)
			return
		}
		p.declare(manifest, false, settings.Trusted)
	}()
	return p
}
