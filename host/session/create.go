package session

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/agent"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/model"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxIDBytes        = 1024
	maxTitleBytes     = 1024
	maxClientEnvBytes = 1 << 20
)

// hermesToolsets are other names for the built-in toolsets.
var hermesToolsets = map[string]string{"file": "files", "code_execution": "codeexec"}

// Create starts a session, or returns the one that the same request made before.
func (m *Manager) Create(p wire.CreateParams, server ToolServer) (*Session, error) {
	row, options, err := m.describeNew(p)
	if err != nil {
		return nil, err
	}
	s := m.newSession(row, options)
	s.history, s.apiKey = []transcript.Message{}, p.APIKey
	m.Secrets.Add(p.APIKey)
	err = m.store.Write(func(tx *store.Tx) error { return tx.CreateSession(row, options) })
	if errors.Is(err, store.ErrDuplicate) {
		s, err = m.createdBefore(row)
	} else if err == nil {
		s = m.sessions.add(s).used()
	}
	if err != nil {
		return nil, err
	}
	return s, s.handOver(p.APIKey, p.ClientEnv, p.Tools, server)
}

func (m *Manager) createdBefore(wanted store.Session) (*Session, error) {
	row, err := m.store.SessionByRequest(wanted.RequestID)
	if err != nil {
		return nil, err
	}
	if row.RequestHash != wanted.RequestHash {
		return nil, wire.Invalid("request_id", "it was used before with other params; use a new one")
	}
	return m.Get(row.ID)
}

// handOver gives the session what lives in memory only. Absent values change nothing.
func (s *Session) handOver(apiKey string, clientEnv map[string]string, tools []wire.AppTool, server ToolServer) (err error) {
	if len(clientEnv) > 0 {
		s.mu.Lock()
		s.shell.client, s.shell.env = clientEnv, nil
		s.mu.Unlock()
	}
	if tools != nil {
		err = s.serveTools(tools, server)
	}
	if err == nil && apiKey != "" { // last, because it lets inputs run
		_, err = s.SetKey(wire.KeyParams{APIKey: apiKey})
	}
	return err
}

func (m *Manager) describeNew(p wire.CreateParams) (row store.Session, options store.Options, err error) {
	if err := m.checkCreate(p); err != nil {
		return row, options, err
	}
	var project, dir string
	if p.NoProject {
		dir = cmp.Or(m.userHome, m.startDir)
	} else if p.Remote != "" {
		if project, err = m.remoteProject(p.Remote, p.Cwd); err != nil {
			return row, options, err
		}
	} else if project, err = m.projectFolder(p.Cwd); err == nil {
		dir = project
	} else {
		return row, options, wire.Invalid("cwd", "%v; give a folder that exists", err)
	}
	source := cmp.Or(p.Source, "cli")
	if source == "desktop" {
		source = "gui"
	}
	now := store.Now()
	row = store.Session{
		ID: newID(), RequestID: p.RequestID, RequestHash: requestHash(p), Source: source, Project: project,
		Title: p.Title, Hidden: p.Hidden, StartedAt: now, ActiveAt: now,
		State: store.State{Model: p.Model, Provider: p.Provider, Reasoning: p.Reasoning, Mode: modeRisk, Dir: dir, ClientKey: p.APIKey != ""},
	}
	setMode(&row.State, m.Config.Approvals.Mode)
	if row.State.Busy = "interrupt"; source == "tui" {
		row.State.Busy = "queue"
	}
	if p.ApprovalMode != "" {
		setMode(&row.State, p.ApprovalMode)
	}
	row.State.Yolo = row.State.Yolo || p.Yolo
	row.State.Relay = m.Config.Relay.URL != "" && !p.Local && p.Remote == ""

	prompt := agent.Prompt{Replacement: p.SystemPrompt, Instructions: p.Instructions, Project: project, Remote: p.Remote, HostHome: string(m.Home), SkipNotes: p.IgnoreRules}
	options = store.Options{Remote: p.Remote, AppTools: p.Tools, Checkpoints: p.Checkpoints, SystemPrompt: prompt.String(), Batch: p.BatchApprovals || source == "gui"}
	options.ClientPrompt = strings.TrimSpace(p.SystemPrompt + "\n\n" + p.Instructions)
	if p.BaseURL != "" {
		options.BaseURL, _ = config.CleanURL(p.BaseURL)
	}
	if len(p.ClientEnv) > 0 {
		m.Secrets.Add(p.APIKey)
		options.Env = m.environ.Storable(p.ClientEnv)
	}
	if p.MaxTurns != "" {
		steps, err := p.MaxTurns.Int64()
		if options.MaxSteps = int(steps); err != nil || steps < 1 {
			return row, options, wire.Invalid("max_turns", "must be a whole number from 1")
		}
	}
	options.Toolsets, err = m.toolsets(p.Toolsets)
	return row, options, err
}

func (m *Manager) checkCreate(p wire.CreateParams) error {
	switch {
	case m.Draining():
		return ErrDraining
	case p.NoProject && p.Cwd+p.Remote != "":
		return wire.Invalid("no_project", "cannot go with cwd or remote; leave one out")
	case len(p.RequestID) > maxIDBytes:
		return wire.Invalid("request_id", "longer than %d bytes; shorten it", maxIDBytes)
	case len(p.Title) > maxTitleBytes:
		return wire.Invalid("title", "longer than %d bytes; shorten it", maxTitleBytes)
	case len(p.Model) > maxIDBytes:
		return wire.Invalid("model", "longer than %d bytes; give a model's name", maxIDBytes)
	case len(p.SystemPrompt) > maxInputBytes:
		return wire.Invalid("system_prompt", "larger than %d MiB; shorten it", maxInputBytes>>20)
	case len(p.Instructions) > maxInputBytes:
		return wire.Invalid("instructions", "larger than %d MiB; shorten them", maxInputBytes>>20)
	}
	if p.Provider != "" && !slices.Contains(model.Providers, p.Provider) {
		return wire.Invalid("provider", "must be one of %s; a compatible server is openai with a base_url", strings.Join(model.Providers, ", "))
	}
	if _, ok := config.CleanURL(p.BaseURL); p.BaseURL != "" && !ok {
		return wire.Invalid("base_url", "must be %s", config.WantURL)
	}
	return cmp.Or(checkClientEnv(p.ClientEnv), m.checkAppTools(p.Tools))
}

// checkClientEnv refuses what no process could be given.
func checkClientEnv(env map[string]string) error {
	size := 0
	for name, value := range env {
		if size += len(name) + len(value); size > maxClientEnvBytes {
			return wire.Invalid("client_env", "larger than %d MiB; leave out the long variables", maxClientEnvBytes>>20)
		}
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return wire.Invalid("client_env", "%q cannot be a variable; leave it out", name)
		}
	}
	return nil
}

// projectFolder resolves a client's cwd, which may start with ~ or be relative to where the host started.
func (m *Manager) projectFolder(cwd string) (string, error) {
	if cwd == "~" || strings.HasPrefix(cwd, "~/") {
		cwd = m.userHome + cwd[1:]
	} else if !filepath.IsAbs(cwd) {
		cwd = filepath.Join(m.startDir, cwd)
	}
	folder, err := filepath.EvalSymlinks(cwd)
	if errors.Is(err, os.ErrNotExist) || !filepath.IsAbs(cwd) {
		return "", fmt.Errorf("%q does not exist", cwd)
	} else if err != nil {
		return "", err
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%q is not a folder", cwd)
	}
	return folder, nil
}

func (m *Manager) toolsets(asked []string) ([]string, error) {
	known, toolsets := append(m.plugins.Toolsets(), clarifyToolset, delegationToolset, appToolset), slices.Clone(asked)
	for i, name := range toolsets {
		if toolsets[i] = cmp.Or(hermesToolsets[name], name); !slices.Contains(known, toolsets[i]) {
			return nil, wire.Invalid("toolsets", "%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return toolsets, nil
}

// requestHash leaves out the secrets, of which not even a hash is stored.
func requestHash(p wire.CreateParams) string {
	if p.RequestID == "" {
		return ""
	}
	p.APIKey, p.ClientEnv = "", nil
	return hashOf(p)
}

func hashOf(params any) string {
	encoded, _ := json.Marshal(params) // they were just decoded
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
