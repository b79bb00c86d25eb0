package session

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxPage = 200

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

// List returns the newest sessions.
func (m *Manager) List(p wire.ListParams) (wire.SessionPage, error) {
	page := wire.SessionPage{Scope: "live", Sessions: []wire.SessionRow{}}
	if p.Title != "" {
		page.Scope = "stored"
	}
	limit, err := pageSize(p.Limit)
	if err != nil {
		return page, err
	}
	filter := store.SessionFilter{Title: p.Title, IncludeHidden: p.IncludeHidden, Limit: limit + 1}
	if filter.Before, err = strconv.ParseInt(cmp.Or(p.Cursor, "0"), 10, 64); err != nil {
		return page, wire.Invalid("cursor", "must be the next_cursor of an earlier page")
	}
	rows, err := m.store.Sessions(filter)
	if len(rows) > limit {
		rows, page.NextCursor = rows[:limit], strconv.FormatInt(rows[limit-1].Position, 10)
	}
	for _, row := range rows {
		page.Sessions = append(page.Sessions, m.listed(row))
	}
	return page, err
}

func (m *Manager) listed(row store.Session) wire.SessionRow {
	s := m.sessions.find(row.ID)
	return wire.SessionRow{
		SessionID: row.ID, ID: row.ID, Title: row.Title, Source: row.Source, Cwd: row.Project,
		StartedAt: row.StartedAt, MessageCount: row.MessageCount, Running: s != nil && s.running(),
		Archived: row.State.Archived, Hidden: row.Hidden, Pinned: row.State.Pinned, Unread: row.State.Unread,
	}
}

// Audit returns the newest records of calls.
func (m *Manager) Audit(p wire.AuditParams) (wire.Audit, error) {
	limit, err := pageSize(p.Limit)
	if err != nil {
		return wire.Audit{}, err
	}
	calls, err := m.store.Calls(p, limit)
	return wire.Audit{Calls: append([]wire.CallRecord{}, calls...)}, err
}

func pageSize(limit *int) (int, error) {
	if limit == nil {
		return maxPage, nil
	}
	if *limit < 1 || *limit > maxPage {
		return 0, wire.Invalid("limit", "must be from 1 to %d", maxPage)
	}
	return *limit, nil
}
