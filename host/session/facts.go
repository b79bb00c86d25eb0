package session

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

// hostFacts are the keys of config.get that need no session.
var hostFacts = map[string]func(*Manager, wire.ConfigGetParams) (wire.ConfigValue, error){
	"full": func(m *Manager, _ wire.ConfigGetParams) (wire.ConfigValue, error) {
		approvals := map[string]any{"mode": hermesMode(m.Config.Approvals.Mode), "timeout": m.Config.Approvals.Timeout}
		return wire.ConfigValue{Config: map[string]map[string]any{"approvals": approvals, "display": {}, "voice": {"record_key": m.Config.Voice.RecordKey, "submit_mode": "draft"}}}, nil
	},
	"approvals.mode": func(m *Manager, _ wire.ConfigGetParams) (wire.ConfigValue, error) {
		return wire.ConfigValue{Value: hermesMode(m.Config.Approvals.Mode)}, nil
	},
	"mtime": func(m *Manager, _ wire.ConfigGetParams) (wire.ConfigValue, error) {
		mtime := 0.0
		if info, err := os.Stat(m.Home.Settings()); err == nil {
			mtime = float64(info.ModTime().UnixMicro()) / 1e6
		}
		return wire.ConfigValue{Mtime: &mtime}, nil
	},
	"profile": func(m *Manager, _ wire.ConfigGetParams) (wire.ConfigValue, error) {
		display := string(m.Home)
		if inside, err := filepath.Rel(m.userHome, display); err == nil && filepath.IsLocal(inside) {
			display = filepath.Join("~", inside)
		}
		return wire.ConfigValue{Home: string(m.Home), Display: display}, nil
	},
	"project":   (*Manager).describeProject,
	"reasoning": (*Manager).describeReasoning,

	// sidecar keeps no looks for a client, so Hermes' own get their defaults.
	"skin": fixedFact("default"), "theme": fixedFact("auto"), "indicator": fixedFact("kaomoji"),
	"details_mode": fixedFact("collapsed"), "fast": fixedFact("normal"),
}

func fixedFact(value string) func(*Manager, wire.ConfigGetParams) (wire.ConfigValue, error) {
	return func(*Manager, wire.ConfigGetParams) (wire.ConfigValue, error) {
		return wire.ConfigValue{Value: value}, nil
	}
}

func hermesMode(mode string) string {
	if mode == modeYolo {
		return "off"
	}
	return "manual"
}

func (m *Manager) describeReasoning(p wire.ConfigGetParams) (wire.ConfigValue, error) {
	value := wire.ConfigValue{Value: "default", Display: "hide"}
	if p.SessionID == "" {
		return value, nil
	}
	s, err := m.Get(p.SessionID)
	if err != nil {
		return value, err
	}
	state := s.current().State
	if value.Value = cmp.Or(state.Reasoning, value.Value); state.ShowReasoning {
		value.Display = "show"
	}
	return value, nil
}

func (m *Manager) describeProject(p wire.ConfigGetParams) (wire.ConfigValue, error) {
	if p.Cwd == "" && p.SessionID != "" {
		s, err := m.Get(p.SessionID)
		if err != nil {
			return wire.ConfigValue{}, err
		}
		p.Cwd = s.current().Project
	}
	folder, err := m.projectFolder(p.Cwd)
	if err != nil {
		return wire.ConfigValue{}, wire.Invalid("cwd", "%v", err)
	}
	return wire.ConfigValue{Cwd: folder, Branch: new(gitBranch(folder))}, nil
}

// gitBranch reads git's own files, since running git in an unknown folder can run that folder's code.
func gitBranch(folder string) string {
	for ; ; folder = filepath.Dir(folder) {
		gitDir := filepath.Join(folder, ".git")
		if link, err := readStart(gitDir, 4096); err == nil { // a linked worktree
			if gitDir = strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")); !filepath.IsAbs(gitDir) {
				gitDir = filepath.Join(folder, gitDir)
			}
		}
		head, err := readStart(filepath.Join(gitDir, "HEAD"), 4096)
		if branch, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/"); ok {
			return branch
		} else if err == nil || folder == filepath.Dir(folder) {
			return ""
		}
	}
}
