package gateway

import (
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/host/slash"
	"github.com/sidecar/sidecar/sdk/wire"
)

func (r *request) slash(s *session.Session, line string) (wire.CommandResult, error) {
	return slash.Run(slash.Context{Sessions: r.Sessions, Session: s, Client: r.name, Version: r.Version, Viewer: r.out}, line)
}

func (r *request) slashExec(s *session.Session, p wire.SlashParams) (wire.CommandResult, error) {
	return r.slash(s, p.Command)
}

func (r *request) dispatchCommand(s *session.Session, p wire.DispatchParams) (wire.CommandResult, error) {
	return r.slash(s, p.Name+" "+p.Arg)
}

func catalog(*request, wire.AnySession) (wire.Catalog, error) { return slash.Catalog(), nil }

func completeSlash(_ *request, p wire.CompleteSlashParams) (wire.Completions, error) {
	return slash.Complete(p.Text), nil
}

func (r *request) completePath(p wire.CompletePathParams) (wire.Completions, error) {
	dir, err := r.Sessions.WorkingDir(p.SessionID)
	return slash.CompletePath(p.Word, dir), err
}
