package session

import (
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/sdk/wire"
)

// ReloadEnv reads the home's .env again. After an error the old values stay.
func (s *Session) ReloadEnv(wire.SessionRef) (wire.Reloaded, error) {
	changed, err := s.manager.Env.Reload()
	if err != nil {
		return wire.Reloaded{}, wire.Refuse(wire.InvalidParams, "%v", err)
	}
	s.manager.learnKeys()
	return wire.Reloaded{Updated: changed}, nil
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

// learnKeys makes the host's keys secret wherever they turn up.
func (m *Manager) learnKeys() {
	for _, name := range model.KeyNames(m.Config) {
		m.Secrets.Add(m.Env.Get(name))
	}
	for name, value := range m.Env.FileValues() {
		if secret.Variable(name, value) {
			m.Secrets.Add(value)
		}
	}
}
