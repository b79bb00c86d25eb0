package session

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

// grants keeps the stored grants in memory, because every call consults them.
type grants struct {
	store   *store.Store
	writeMu sync.Mutex
	all     atomic.Pointer[[]store.Grant]
}

func (g *grants) load(tx *store.Tx) error {
	all, err := tx.Grants()
	g.all.Store(&all)
	return err
}

func holds(grant store.Grant, sessionID, project string) bool {
	return grant.SessionID == sessionID || grant.SessionID == "" && grant.Project == project
}

func (g *grants) holding(sessionID, project string) (found []policy.Grant) {
	for _, grant := range *g.all.Load() {
		if holds(grant, sessionID, project) {
			found = append(found, grant.Grant)
		}
	}
	return found
}

// add stores grants for a session, or with an empty id, for their project.
func (g *grants) add(sessionID string, granted []policy.Grant) error {
	g.writeMu.Lock()
	defer g.writeMu.Unlock()
	all := slices.Clone(*g.all.Load())
	known := len(all)
	for _, grant := range granted {
		if !slices.ContainsFunc(all, func(have store.Grant) bool { return have.Grant == grant && have.SessionID == sessionID }) {
			all = append(all, store.Grant{Grant: grant, ID: newID()[:12], SessionID: sessionID, Time: store.Now()})
		}
	}
	err := g.store.Write(func(tx *store.Tx) error {
		for _, grant := range all[known:] {
			if err := tx.AddGrant(grant); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		g.all.Store(&all)
	}
	return err
}

// forget drops from memory the grants that went with a deleted session.
func (g *grants) forget(sessionID string) {
	g.writeMu.Lock()
	defer g.writeMu.Unlock()
	g.all.Store(new(slices.DeleteFunc(slices.Clone(*g.all.Load()), func(grant store.Grant) bool { return grant.SessionID == sessionID })))
}

// Grants lists every grant, or those that hold in one session.
func (m *Manager) Grants(p wire.GrantsParams) (wire.Grants, error) {
	list, project := wire.Grants{Grants: []wire.Grant{}}, ""
	if p.SessionID != "" {
		s, err := m.Get(p.SessionID)
		if err != nil {
			return list, err
		}
		project = s.site(s.Info().Cwd)
	}
	for _, grant := range *m.grants.all.Load() {
		if p.SessionID != "" && !holds(grant, p.SessionID, project) {
			continue
		}
		scope := wire.Session
		if grant.SessionID == "" {
			scope = wire.Always
		}
		list.Grants = append(list.Grants, wire.Grant{
			ID: grant.ID, Scope: scope, SessionID: grant.SessionID, Project: grant.Project, Time: grant.Time,
			Action: m.Secrets.Mask(grant.Action), Target: m.Secrets.Mask(grant.Target), Text: m.Secrets.Mask(grant.Describe()),
		})
	}
	return list, nil
}

// Revoke takes a grant back.
func (m *Manager) Revoke(p wire.RevokeParams) (wire.Revoked, error) {
	g := m.grants
	g.writeMu.Lock()
	defer g.writeMu.Unlock()
	before := *g.all.Load()
	after := slices.DeleteFunc(slices.Clone(before), func(grant store.Grant) bool { return grant.ID == p.ID })
	if err := g.store.Write(func(tx *store.Tx) error { return tx.DeleteGrant(p.ID) }); err != nil {
		return wire.Revoked{}, err
	}
	g.all.Store(&after)
	return wire.Revoked{Revoked: len(after) < len(before)}, nil
}
