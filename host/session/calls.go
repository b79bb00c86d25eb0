package session

import (
	"context"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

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
