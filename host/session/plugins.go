package session

import (
	"strings"

	"github.com/sidecar/sidecar/host/supervisor"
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

// ReloadPlugins reads the plugins' settings again. After an error nothing has changed for them.
func (m *Manager) ReloadPlugins(p wire.PluginReloadParams) (wire.Plugins, error) {
	settings, err := m.LoadConfig()
	if err == nil {
		_, err = m.Env.Reload()
	}
	if err != nil {
		return wire.Plugins{}, wire.Refuse(wire.InvalidParams, "%v", err)
	}
	specs := supervisor.Specs(settings)
	m.learnKeys()
	m.environ.Withhold(supervisor.LearnSecrets(specs, m.Env.Get, m.Secrets))
	for _, s := range m.sessions.all() {
		s.mu.Lock()
		s.shell.env = nil // it may hold what has just become a secret
		s.mu.Unlock()
	}
	if err := m.plugins.Reload(m.life, specs, p.Name); err != nil {
		return wire.Plugins{}, err
	}
	for _, s := range m.sessions.all() {
		if last := s.available.Load(); last != nil { // the new settings may make a plugin unavailable
			s.available.Store(&availability{unavailable: last.unavailable})
		}
	}
	return wire.Plugins{Plugins: m.plugins.Status()}, nil
}
