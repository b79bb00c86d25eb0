package session

import (
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// Plugins lists the plugins.
func (m *Manager) Plugins(p wire.PluginListParams) (wire.Plugins, error) {
	if p.Start {
		m.plugins.StartAll(m.life)
	} else {
		m.plugins.Discovered(m.life)
	}
	plugins := m.plugins.Status()
	for i := range plugins {
		plugin := &plugins[i]
		if why := m.plugins.WhyUnavailable(plugin.Name, p.Cwd, p.Path); why != "" && p.Path != "" && plugin.State != wire.PluginDisabled {
			text, mend, _ := strings.Cut(why, "; ")
			plugin.Tools, plugin.Problems = []wire.PluginTool{}, append(plugin.Problems, wire.Problem{Text: text, Mend: mend})
		}
	}
	return wire.Plugins{Plugins: plugins}, nil
}
