package terminal

import (
	"runtime"
	"slices"
	"strings"
)

// forced keeps programs from waiting for a person, whatever the user's own settings.
var forced = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
}

// unshared names are not taken from the session, and not carried back to it.
var unshared = func() map[string]bool {
	names := map[string]bool{
		"_": true, "SHLVL": true, "PWD": true, "PS1": true, "PS2": true, // bash sets or drops these itself
		"BASH_ENV": true, "SHELLOPTS": true, "BASHOPTS": true, // these would change what a judged command does
	}
	for _, entry := range forced {
		name, _, _ := strings.Cut(entry, "=")
		names[name] = true
	}
	return names
}()

func shared(name string) bool {
	return !unshared[name] && !strings.HasPrefix(name, "BASH_FUNC_") && !strings.HasPrefix(name, "__sidecar_")
}

// carried reports whether a change to this variable goes back to the session.
func carried(name string) bool {
	// Git Bash rewrites these into a form that Windows programs cannot use.
	if runtime.GOOS == "windows" && slices.Contains([]string{"PATH", "HOME", "TMP", "TEMP", "TMPDIR"}, strings.ToUpper(name)) {
		return false
	}
	return shared(name) && identifier(name)
}

// identifier reports whether bash can hold a variable of this name. It passes others on unseen.
func identifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

// environment is what bash starts with.
func environment(session []string, dir string, terminal bool) []string {
	defaults := []string{"PYTHONUNBUFFERED=1", "DEBIAN_FRONTEND=noninteractive"}
	if terminal {
		defaults = append(defaults, "TERM=xterm-256color")
	} else {
		defaults = append(defaults, "GIT_TERMINAL_PROMPT=0")
	}
	env := make([]string, 0, len(session)+len(defaults)+len(forced)+1)
	for _, entry := range session {
		if name, _, _ := strings.Cut(entry, "="); shared(name) && !strings.Contains(entry, "\x00") {
			env = append(env, entry)
			defaults = slices.DeleteFunc(defaults, func(other string) bool { return strings.HasPrefix(other, name+"=") })
		}
	}
	return append(append(append(env, defaults...), forced...), "PWD="+dir)
}
