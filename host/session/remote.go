package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/invoke"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// A remote session's project is NAME:FOLDER, with the folder as it was given.
// What that leads to is learned at the first call, and kept in memory.

// remoteProject connects to nothing.
func (m *Manager) remoteProject(name, cwd string) (string, error) {
	remote, known := m.Config.Remotes[name]
	if !known {
		return "", wire.Invalid("remote", "%s", m.noSuchRemote(name))
	}
	if strings.Contains(cwd, "\x00") {
		return "", wire.Invalid("cwd", "holds a NUL byte")
	}
	return name + ":" + path.Clean(cmp.Or(cwd, remote.Dir, "~")), nil
}

func (m *Manager) noSuchRemote(name string) string {
	return fmt.Sprintf("the host's sidecar.toml has no [remotes.%s], only %q; add it and restart the host", name, slices.Sorted(maps.Keys(m.Config.Remotes)))
}

// site is the project as grants name it. For a remote one it includes the way to
// the machine, so that a name that is pointed elsewhere leaves its grants behind.
func (s *Session) site(project string) string {
	if s.options.Remote == "" {
		return project
	}
	remote := s.manager.Config.Remotes[s.options.Remote]
	way := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", remote.SSH, remote.SSHArgs, remote.Command))
	return fmt.Sprintf("%s (machine %x)", project, way[:6])
}

// remoteSetting leaves the scope's folders empty while the machine has not been reached.
func (s *Session) remoteSetting(ctx context.Context) invoke.Setting {
	m, name, root := s.manager, s.options.Remote, s.root()
	s.mu.Lock()
	row, client := s.row, s.shell.client
	s.mu.Unlock()
	localEnv := m.environ.Build(ctx, client, nil)
	remote, known := m.Config.Remotes[name]
	link := &pluginpb.Remote{Name: name, Ssh: remote.SSH, SshArgs: remote.SSHArgs, Command: remote.Command, Dir: strings.TrimPrefix(row.Project, name+":")}
	for variable, value := range localEnv {
		link.LocalEnv = append(link.LocalEnv, []byte(variable+"="+value))
	}
	locate := func(ctx context.Context) (policy.Scope, error) {
		if !known {
			return policy.Scope{}, fmt.Errorf("%s", m.noSuchRemote(name))
		}
		place, err := m.plugins.Locate(ctx, link)
		if err == nil {
			s.mu.Lock()
			s.place = place
			s.mu.Unlock()
		}
		return s.remoteScope(), err
	}
	// The tools that stay here have no project, and nor have their grants.
	grants := append(m.grants.holding(root.ID, s.site(row.Project)), m.grants.holding(root.ID, "")...)
	return invoke.Setting{
		SessionID: root.ID, Tools: s.Tools(), ScratchDir: m.scratchDir(root.ID), Scope: s.remoteScope(),
		Rules: m.Config.Approvals.Rules(mode(root.current().State), grants),
		Remote: &invoke.Remote{
			Link: link, Locate: locate,
			Local: policy.Scope{Dir: m.userHome, Home: m.userHome, HostHome: string(m.Home), Env: localEnv},
		},
	}
}

func (s *Session) remoteScope() policy.Scope {
	s.mu.Lock()
	row, place, exports := s.row, s.place, s.shell.exports
	s.mu.Unlock()
	scope := policy.Scope{Remote: true, Site: s.site(row.Project)}
	if place == nil {
		return scope
	}
	scope.Project, scope.Dir = place.Project, cmp.Or(row.State.Dir, place.Project)
	scope.Home, scope.HostHome, scope.Scratch = place.Home, path.Join(place.Home, ".sidecar"), s.manager.scratchDir(s.root().ID)
	scope.Env = map[string]string{}
	for _, entry := range place.Env {
		name, value, _ := strings.Cut(string(entry), "=")
		scope.Env[name] = value
	}
	scope.Env["HOME"] = place.Home // policy could not tell that a link to it is the same folder
	for name, value := range exports {
		if value == nil {
			delete(scope.Env, name)
		} else {
			scope.Env[name] = *value
		}
	}
	return scope
}
