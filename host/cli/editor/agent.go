package editor

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/coder/acp-go-sdk"

	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// agent answers the editor's requests.
type agent struct {
	host     Host
	out      *output
	hasForms atomic.Bool // the editor can show a question

	mu       sync.Mutex
	editor   *acp.AgentSideConnection
	sessions map[acp.SessionId]*session
}

func (a *agent) Initialize(_ context.Context, p acp.InitializeRequest) (acp.InitializeResponse, error) {
	a.hasForms.Store(p.ClientCapabilities.Elicitation != nil && p.ClientCapabilities.Elicitation.Form != nil)
	return acp.InitializeResponse{
		ProtocolVersion: acp.ProtocolVersionNumber,
		AgentInfo:       &acp.Implementation{Name: "sidecar", Version: a.host.Version},
		AuthMethods:     []acp.AuthMethod{},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    acp.McpCapabilities{Http: true},
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{}, Close: &acp.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(_ context.Context, p acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	s, l, err := a.open("", p.Cwd, p.McpServers, false)
	if err != nil {
		return acp.NewSessionResponse{}, a.explain(err)
	}
	a.out.afterNaming(s.id, func() { s.begin(l) })
	return acp.NewSessionResponse{SessionId: s.id, Modes: modes(l.snapshot.Info.ApprovalMode)}, nil
}

func (a *agent) LoadSession(_ context.Context, p acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	state, err := a.reopen(p.SessionId, p.Cwd, p.McpServers, true)
	return acp.LoadSessionResponse{Modes: state}, err
}

func (a *agent) ResumeSession(_ context.Context, p acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	state, err := a.reopen(p.SessionId, p.Cwd, p.McpServers, false)
	return acp.ResumeSessionResponse{Modes: state}, err
}

func (a *agent) reopen(id acp.SessionId, cwd string, servers []acp.McpServer, withHistory bool) (*acp.SessionModeState, error) {
	if id == "" {
		return nil, a.explain(wire.Invalid("sessionId", "is empty; session/list names the sessions"))
	}
	s, l, err := a.open(id, cwd, servers, withHistory)
	if err != nil {
		return nil, a.explain(err)
	}
	info := l.snapshot.Info
	if !sameFolder(cwd, info.Cwd) {
		l.notes = append(l.notes, "This session goes on in the folder that it began in: "+info.Cwd)
	}
	s.begin(l)
	return modes(info.ApprovalMode), nil
}

// open makes a new session if id is empty.
func (a *agent) open(id acp.SessionId, cwd string, servers []acp.McpServer, withHistory bool) (*session, *link, error) {
	if !filepath.IsAbs(cwd) {
		return nil, nil, wire.Invalid("cwd", "%q is not an absolute path; open a folder in the editor", cwd)
	}
	a.close(id)
	s := &session{
		agent: a, id: id, cwd: cwd, servers: servers, inputPrefix: rand.Text(),
		calls: map[string]*call{}, uses: map[string]int{}, asking: map[string]*request{},
		waiting: map[string]chan wire.TurnEnd{},
	}
	l, err := s.connect(withHistory)
	if err != nil {
		return nil, nil, err
	}
	if relay := l.snapshot.Info.Relay; relay != "" {
		l.notes = append(l.notes, "Turns run on "+relay+", without this folder and the editor's MCP servers; `sidecar acp --local` keeps new sessions here.")
	}
	s.id, s.link = acp.SessionId(l.ref.SessionID), l
	a.mu.Lock()
	defer a.mu.Unlock()
	if twin := a.sessions[s.id]; twin != nil { // it was loaded twice at once
		go twin.close()
	}
	a.sessions[s.id] = s
	return s, l, nil
}

func (a *agent) CloseSession(_ context.Context, p acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	a.close(p.SessionId)
	return acp.CloseSessionResponse{}, nil
}

func (a *agent) close(id acp.SessionId) {
	a.mu.Lock()
	s := a.sessions[id]
	delete(a.sessions, id)
	a.mu.Unlock()
	if s != nil {
		s.close()
	}
}

func (a *agent) find(id acp.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, wire.Refuse(wire.NotFound, "the session %.64q is not open here; load it, or start a new one", id)
}

func (a *agent) ListSessions(ctx context.Context, p acp.ListSessionsRequest) (acp.ListSessionsResponse, error) {
	list := acp.ListSessionsResponse{Sessions: []acp.SessionInfo{}}
	c, err := a.host.Attach()
	if err != nil {
		return list, a.explain(err)
	}
	defer c.Close()
	// An editor may take an empty page for the last.
	for list.NextCursor = p.Cursor; ; {
		var params wire.ListParams
		if list.NextCursor != nil {
			params.Cursor = *list.NextCursor
		}
		page, err := client.Call(ctx, c, wire.SessionList, params)
		if err != nil {
			return list, a.explain(err)
		}
		for _, row := range page.Sessions {
			if row.MessageCount > 0 && filepath.IsAbs(row.Cwd) && (p.Cwd == nil || sameFolder(*p.Cwd, row.Cwd)) {
				list.Sessions = append(list.Sessions, acp.SessionInfo{SessionId: acp.SessionId(row.SessionID), Cwd: row.Cwd, Title: optional(row.Title)})
			}
		}
		if list.NextCursor = optional(page.NextCursor); list.NextCursor == nil || len(list.Sessions) > 0 {
			return list, nil
		}
	}
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// sameFolder compares the editor's path with the host's, in which links are resolved.
func sameFolder(editors, hosts string) bool {
	resolved, _ := filepath.EvalSymlinks(editors)
	return editors == hosts || resolved == hosts
}

func modes(current string) *acp.SessionModeState {
	return &acp.SessionModeState{CurrentModeId: acp.SessionModeId(current), AvailableModes: []acp.SessionMode{
		{Id: "read-only", Name: "Read only", Description: optional("Refuses every change")},
		{Id: "ask", Name: "Ask always", Description: optional("Asks before every call")},
		{Id: "risk", Name: "Ask if risky", Description: optional("Asks before risky calls")},
		{Id: "yolo", Name: "Never ask", Description: optional("Runs all but forbidden calls without asking")},
	}}
}

func (a *agent) SetSessionMode(_ context.Context, p acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	s, err := a.find(p.SessionId)
	if err != nil {
		return acp.SetSessionModeResponse{}, a.explain(err)
	}
	l, err := s.connected()
	if err == nil {
		mode, _ := json.Marshal(p.ModeId) // A string always encodes.
		_, err = send(l, wire.ConfigSet, wire.ConfigSetParams{SessionRef: l.ref, Key: "approval_mode", Value: mode})
	}
	return acp.SetSessionModeResponse{}, a.explain(err)
}

func (a *agent) Prompt(ctx context.Context, p acp.PromptRequest) (acp.PromptResponse, error) {
	s, err := a.find(p.SessionId)
	if err != nil {
		return acp.PromptResponse{}, a.explain(err)
	}
	reason, err := s.prompt(ctx, p.Prompt)
	return acp.PromptResponse{StopReason: reason}, a.explain(err)
}

// Cancel stops the turn on view, whoever began it. The SDK also ends the prompt's
// context, and holds back later answers until this returns, so they are too late.
func (a *agent) Cancel(_ context.Context, p acp.CancelNotification) error {
	s, err := a.find(p.SessionId)
	if err != nil {
		return err
	}
	s.mu.Lock()
	l, running, prompts := s.link, s.turn, slices.Collect(maps.Keys(s.waiting))
	s.mu.Unlock()
	for _, admission := range prompts { // first, or the end of the running turn would start one
		l.stop(admission)
	}
	if running != nil {
		l.interrupt(&running.generation)
	}
	return nil
}

// What follows is not advertised, but the SDK's interface demands it.

func (*agent) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, acp.NewMethodNotFound(acp.AgentMethodAuthenticate)
}

func (*agent) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

func (*agent) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return acp.DeleteSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionDelete)
}

func (*agent) SetSessionConfigOption(context.Context, acp.SetSessionConfigOptionRequest) (acp.SetSessionConfigOptionResponse, error) {
	return acp.SetSessionConfigOptionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionSetConfigOption)
}
