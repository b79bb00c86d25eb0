package session

import (
	"cmp"
	"errors"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Resume finds a session and hands it what the client brought.
func (m *Manager) Resume(p wire.ResumeParams, server ToolServer) (*Session, error) {
	if err := cmp.Or(checkClientEnv(p.ClientEnv), m.checkAppTools(p.Tools)); err != nil {
		return nil, err
	}
	s, err := m.find(p)
	if err != nil {
		return nil, err
	}
	if server, _ := config.CleanURL(p.BaseURL); p.BaseURL != "" && server != s.options.BaseURL {
		p.APIKey = ""
	}
	return s, s.handOver(p.APIKey, p.ClientEnv, p.Tools, server)
}

func (m *Manager) find(p wire.ResumeParams) (*Session, error) {
	switch {
	case p.SessionID != "" && p.Title == "" && p.Latest == "":
		return m.Get(p.SessionID)
	case p.Title != "" && p.SessionID == "" && p.Latest == "":
		rows, err := m.store.Sessions(store.SessionFilter{Title: p.Title, IncludeHidden: true, Limit: 1})
		if err != nil {
			return nil, err
		} else if len(rows) == 0 {
			return nil, wire.Refuse(wire.NotFound, "no session has the title %q", p.Title)
		}
		return m.Get(rows[0].ID)
	case p.Latest != "" && p.SessionID == "" && p.Title == "":
		return m.latest(p.Latest, p.Remote, p.Workspace)
	}
	return nil, wire.Invalid("session_id", "give exactly one of session_id, title and latest")
}

func (m *Manager) latest(source, remote, workspace string) (_ *Session, err error) {
	if remote != "" {
		if workspace, err = m.remoteProject(remote, workspace); err != nil {
			return nil, err
		}
	} else if folder, err := m.projectFolder(workspace); workspace != "" && err == nil {
		workspace = folder
	}
	row, err := m.store.LatestSession(source, workspace)
	if errors.Is(err, store.ErrNotFound) {
		return nil, wire.Refuse(wire.NotFound, "there is no earlier session to go on with here; start a new one")
	} else if err != nil {
		return nil, err
	}
	return m.Get(row.ID)
}
