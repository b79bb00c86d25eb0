package session

import (
	"cmp"
	"strconv"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const maxPage = 200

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
