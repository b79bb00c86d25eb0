package session

import (
	"context"
	"maps"
	"strings"

	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// shell is what a session's environment is built from. Its maps are replaced,
// never modified, and hold the secrets that the stored copies lack.
type shell struct {
	client  map[string]string
	exports map[string]*string
	env     map[string]string // the result; nil until it is needed
	caches  sandbox.Caches    // set with env
}

func (s *Session) environment(ctx context.Context) map[string]string {
	s.mu.Lock()
	from := s.shell
	s.mu.Unlock()
	if from.env != nil {
		return from.env
	}
	env := s.manager.environ.Build(ctx, from.client, from.exports)
	var caches sandbox.Caches
	if box := s.manager.sandbox; box.On() {
		caches = sandbox.FindCaches(s.manager.environ.Build(ctx, from.client, nil))
		if from.exports["TMPDIR"] == nil {
			env["TMPDIR"] = box.TempDir(s.root().ID)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Not if the wait for the login shell was cut short, or a client handed over another environment.
	if ctx.Err() == nil && maps.Equal(from.client, s.shell.client) {
		s.shell.env, s.shell.caches = env, caches
	}
	return env
}

// moveShell carries a command's directory and exports over to the next.
func (s *Session) moveShell(c *change, state *pluginpb.ShellState) {
	if dir := state.GetDir(); dir != "" {
		c.row.State.Dir = dir
	}
	if len(state.GetSet())+len(state.GetUnset()) == 0 {
		return
	}
	exports := map[string]*string{}
	s.mu.Lock()
	maps.Copy(exports, s.shell.exports)
	s.mu.Unlock()
	for _, entry := range state.Set {
		name, value, _ := strings.Cut(string(entry), "=")
		exports[name] = &value
	}
	for _, name := range state.Unset {
		exports[name] = nil
	}
	c.row.State.Exports = maps.Clone(exports)
	maps.DeleteFunc(c.row.State.Exports, func(name string, value *string) bool { return value != nil && secret.Variable(name, *value) })
	c.then(func() { s.shell.exports, s.shell.env = exports, nil })
}

// WorkingDir is where a session's next command runs, or without an id, where the host started.
func (m *Manager) WorkingDir(sessionID string) (string, error) {
	if sessionID == "" {
		return m.startDir, nil
	}
	s, err := m.Get(sessionID)
	if err != nil {
		return "", err
	}
	return s.current().State.Dir, nil
}
