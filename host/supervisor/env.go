package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/sdk/wire"
)

// inherited are the variables of the host that every plugin gets.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "GODEBUG", "GOTRACEBACK", "GORACE",
	"SYSTEMROOT", "PATHEXT", "PROGRAMFILES", "USERPROFILE", "LOCALAPPDATA", "TEMP", "TMP",
}

// LearnSecrets has the plugins' secrets masked, and returns their variables.
// It comes before any process is started or any plugin's environment is built.
func LearnSecrets(specs []Spec, getenv func(string) string, secrets *secret.Set) (names []string) {
	for _, spec := range specs {
		for _, name := range spec.Secrets {
			value := getenv(name)
			secrets.Add(value)
			if strings.Contains(value, "\n") { // logs are masked a line at a time
				for line := range strings.Lines(value) {
					secrets.Add(strings.TrimSpace(line))
				}
			}
			names = append(names, name)
		}
	}
	return names
}

// environment is all that a plugin's process gets.
func (s *Supervisor) environment(spec Spec, all []Spec) (env []string, problems []wire.Problem) {
	env = []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range spec.Env {
		claimed := slices.ContainsFunc(all, func(other Spec) bool { return slices.Contains(other.Secrets, name) })
		if value := s.options.Getenv(name); (claimed || s.options.Secrets.Has(value)) && !slices.Contains(spec.Secrets, name) {
			problems = append(problems, wire.Problem{
				Text: name + " holds a secret, which env does not pass on", Mend: "list it under secrets if this plugin should have it",
			})
		} else if value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, name := range spec.Secrets {
		value := s.options.Getenv(name)
		if value == "" {
			continue // the launch fails for it
		}
		if !s.options.Secrets.Has(value) {
			problems = append(problems, wire.Problem{Text: "the secret " + name + " is too short to be masked", Mend: "use one of 8 characters or more"})
		}
		env = append(env, name+"="+value)
	}
	return append(env, spec.ExtraEnv...), problems
}

func (p *Plugin) checkSecrets() *fault {
	if p.builtin() {
		return nil // it says itself which of its parts lacks a key, and the others work
	}
	for _, name := range p.spec.Secrets {
		if !slices.ContainsFunc(p.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			return faultf(fmt.Sprintf("add %s=... to .env in sidecar's home, and run `sidecar plugin reload`", name), "its secret %s is not set", name)
		}
	}
	return nil
}

// allowed keeps of a session's environment what an external plugin may see.
func (p *Plugin) allowed(env [][]byte) [][]byte {
	return slices.DeleteFunc(env, func(entry []byte) bool {
		name, _, _ := bytes.Cut(entry, []byte("="))
		return !slices.Contains(inherited, string(name)) && !slices.Contains(p.spec.Env, string(name))
	})
}
