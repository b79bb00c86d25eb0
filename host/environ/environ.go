// Package environ builds the environment that a session's commands get.
package environ

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sidecar/sidecar/host/secret"
)

// essentials come from the host when a client's environment lacks them.
var essentials = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "PATHEXT", "TEMP"}

// Source is what the host contributes.
type Source struct {
	host     map[string]string
	mu       sync.Mutex
	withheld []string
	keys     *secret.Set
	login    *loginPath
}

// Own is this process's environment.
func Own() map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); name != "" { // Windows has nameless ones
			env[canonical(name)] = value
		}
	}
	return env
}

// NewSource reads the host's environment. No command gets a variable that is
// named in withheld, or whose value is one of keys.
func NewSource(withheld []string, keys *secret.Set) *Source {
	s := &Source{host: Own(), withheld: withheld, keys: keys}
	s.login = startLoginPath(s.without(maps.Clone(s.host)))
	return s
}

// Hurry says that a command may come soon, and so asks the login shell now.
func (s *Source) Hurry() { s.login.ask() }

// Build lays a session's exports (nil unsets) over the client's environment,
// or over the host's if client is nil. It may wait for the user's login shell.
func (s *Source) Build(ctx context.Context, client map[string]string, exports map[string]*string) map[string]string {
	env := map[string]string{}
	for name, value := range s.host {
		if client == nil || slices.Contains(essentials, name) {
			env[name] = value
		}
	}
	hasPath := false
	for name, value := range client {
		env[canonical(name)] = value
		hasPath = hasPath || canonical(name) == "PATH"
	}
	if !hasPath {
		env["PATH"] = s.login.wait(ctx)
	}
	env = s.without(env)
	for name, value := range exports {
		if value == nil {
			delete(env, name)
		} else {
			env[name] = *value
		}
	}
	return env
}

// Withhold keeps more variables from commands.
func (s *Source) Withhold(names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withheld = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.withheld, names))))
}

func (s *Source) without(env map[string]string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(env, func(name, value string) bool { return slices.Contains(s.withheld, name) || s.keys.Has(value) })
	return env
}

// Storable copies env without what must not reach the database.
func (s *Source) Storable(env map[string]string) map[string]string {
	stored := s.without(maps.Clone(env))
	maps.DeleteFunc(stored, secret.Variable)
	return stored
}

// canonical undoes Windows' habit of spelling it "Path".
func canonical(name string) string {
	if upper := strings.ToUpper(name); os.PathSeparator == '\\' && slices.Contains(essentials, upper) {
		return upper
	}
	return name
}
