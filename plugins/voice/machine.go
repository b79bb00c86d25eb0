package voice

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
)

// machine finds and runs programs. They run unconfined and unasked, so none comes from the project by its name alone.
type machine struct {
	pool          *proctree.Pool
	project, home string
	path, env     []string // env is without PATH
}

func newMachine(pool *proctree.Pool, project string, env []string) machine {
	m := machine{pool: pool}
	m.home, _ = os.UserHomeDir()          // without one, ~/ leads to no file, and the error names it
	if project != filepath.Dir(project) { // a project at the root would leave no program at all
		m.project = project
	}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); strings.EqualFold(name, "PATH") {
			m.path = slices.DeleteFunc(filepath.SplitList(value), func(folder string) bool { return !filepath.IsAbs(folder) })
		} else {
			m.env = append(m.env, entry)
		}
	}
	return m
}

// environment keeps the project from a program's own search too, as in a script's first line.
func (m machine) environment() []string {
	path := slices.DeleteFunc(slices.Clone(m.path), m.inProject)
	return append(slices.Clip(m.env), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
}

func resolved(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

func (m machine) inProject(path string) bool {
	if m.project == "" {
		return false
	}
	below := func(folder, path string) bool {
		rest, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(rest)
	}
	return below(m.project, path) || below(resolved(m.project), resolved(path))
}

func (m machine) expand(word string) string {
	if below, found := strings.CutPrefix(word, "~/"); found && m.home != "" {
		return filepath.Join(m.home, below)
	}
	return word
}

// command is a program's full path and its arguments.
type command []string

func (c command) name() string { return strings.TrimSuffix(filepath.Base(c[0]), ".exe") }

func (c command) has(placeholder string) bool {
	return slices.ContainsFunc(c[1:], func(word string) bool { return strings.Contains(word, placeholder) })
}

// with takes placeholders and their values in turn.
func (c command) with(pairs ...string) command {
	filled, replacer := slices.Clone(c), strings.NewReplacer(pairs...)
	for i := 1; i < len(c); i++ {
		filled[i] = replacer.Replace(c[i])
	}
	return filled
}

// commands are tried in turn.
type commands []command

func (all commands) String() string {
	var names []string
	for _, c := range all {
		names = append(names, c.name())
	}
	return strings.Join(slices.Compact(names), ", then ")
}

// find starts nothing.
func (m machine) find(words []string) (command, error) {
	found := make(command, len(words))
	for i, word := range words {
		found[i] = m.expand(word)
	}
	name := found[0]
	switch {
	case filepath.IsAbs(name):
		if found[0] = executable(name); found[0] != "" {
			return found, nil
		}
		return nil, fmt.Errorf("there is no program at %s", name)
	case filepath.Base(name) != name:
		return nil, fmt.Errorf("%q is neither a program's name nor a path that starts with / or ~/", name)
	}
	for _, folder := range m.path {
		if found[0] = executable(filepath.Join(folder, name)); found[0] != "" && !m.inProject(folder) && !m.inProject(found[0]) {
			return found, nil
		}
	}
	return nil, fmt.Errorf("%s is not on PATH outside the project", name)
}

// installed keeps the commands whose programs exist.
func (m machine) installed(usual [][]string) (found commands) {
	for _, words := range usual {
		if c, err := m.find(words); err == nil {
			found = append(found, c)
		}
	}
	return found
}

// executable returns the path of a program, or "".
func executable(path string) string {
	windows := runtime.GOOS == "windows"
	if windows && !strings.EqualFold(filepath.Ext(path), ".exe") {
		path += ".exe"
	}
	if info, err := os.Stat(path); err != nil || info.IsDir() || !windows && info.Mode()&0o111 == 0 {
		return ""
	}
	return path
}
