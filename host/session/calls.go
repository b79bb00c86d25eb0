package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/sandbox"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// shell is what a session's environment is built from. Its maps are replaced,
// never modified, and hold the secrets that the stored copies lack.
type shell struct {
	client  map[string]string
	exports map[string]*string
	env     map[string]string // the result; nil until it is needed
	caches  sandbox.Caches    // set with env
}

// callHost is the session as the running turn's pipeline sees it.
type callHost struct{ *Session }

func (s callHost) Setting(ctx context.Context) invoke.Setting {
	if s.options.Remote != "" {
		return s.remoteSetting(ctx)
	}
	m, env, root := s.manager, s.environment(ctx), s.root()
	scratch, rights := m.scratchDir(root.ID), root.current().State // a subagent's rights are the root's, as they are now
	s.mu.Lock()
	row, caches := s.row, s.shell.caches
	s.mu.Unlock()
	return invoke.Setting{
		SessionID: root.ID, Tools: s.Tools(), ScratchDir: scratch, Caches: caches,
		Scope: policy.Scope{Project: row.Project, Dir: row.State.Dir, Home: m.userHome, HostHome: string(m.Home), Scratch: scratch, Env: env},
		Rules: m.Config.Approvals.Rules(mode(rights), m.grants.holding(root.ID, row.Project)),
	}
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

func (s callHost) RecordStart(record *wire.CallRecord) error {
	return s.update(func(c *change) error {
		c.write(func(tx *store.Tx) error { return tx.SaveCall(record, true) })
		return nil
	})
}

func (s callHost) RecordReply() error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if s.staged == nil {
		return nil
	}
	return s.commit(s.change())
}

func (s callHost) RecordEnd(end invoke.End) error {
	isNew := end.Record.ID == 0
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	c := s.change()
	c.write(func(tx *store.Tx) error { return tx.SaveCall(end.Record, isNew) })
	if end.Message != nil {
		c.add(*end.Message)
	}
	s.moveShell(c, end.Shell)
	c.then(func() { s.emit(wire.ToolComplete.Type, end.Event) })
	return s.commitFact(c)
}

// scratchDir is named by a hash, because an imported session's id can be any text.
func (m *Manager) scratchDir(sessionID string) string {
	return m.Home.Join("scratch", fmt.Sprintf("%.8x", sha256.Sum256([]byte(sessionID))))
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
