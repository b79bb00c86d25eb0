package policy

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxDirs      = 6
	maxVariables = 256
)

// A state is what is known about the shell at one point of a script. It is a
// value: its slices and maps are replaced, never changed.
type state struct {
	dirs   []string // where the shell may be, likeliest first
	strays []string // those of dirs that only a failed cd leads to
	made   []madeFolder
	pushed [][]string          // pushd's stack
	vars   map[string]variable // set by the script, over the scope's environment
	dead   bool                // no run gets here; the code is judged all the same
}

type variable struct {
	values   []string // one, or an array's; none when unset
	exported bool
}

func (st state) in(dirs ...string) state {
	st.dirs = dirs
	return st
}

func (st state) unreachable() state {
	st.dead = true
	return st
}

// lookup returns a variable. One that is set nowhere has no values.
func (w *walker) lookup(st state, name string) variable {
	if v, ok := st.vars[name]; ok {
		return v
	}
	value, exported := w.scope.Env[name]
	switch {
	case name == "PWD" && len(st.dirs) == 1:
		value = st.dirs[0]
	case name == "PWD", name == "OLDPWD":
		value = hole
	case exported:
	case name == "HOME":
		value = cmp.Or(filepath.ToSlash(w.scope.Home), hole)
	case name == "USER" && w.home != "":
		value = filepath.Base(w.home)
	case name == "TMPDIR":
		value = "/tmp"
	case among(name, "$ ? # ! RANDOM SECONDS LINENO UID EUID PPID BASHPID"):
		value = someNumber
	default:
		return variable{}
	}
	return variable{[]string{value}, exported}
}

func (w *walker) value(st state, name string) string { return first(w.lookup(st, name).values) }

func (w *walker) bind(st state, name string, v variable) state {
	if len(st.vars) >= maxVariables {
		w.steps = -1
		return st
	}
	w.spend(len(st.vars) * 16)
	vars := make(map[string]variable, len(st.vars)+1)
	maps.Copy(vars, st.vars)
	vars[name] = v
	st.vars = vars
	return st
}

// merge returns what is known when either of two states may hold.
func (w *walker) merge(a, b state) state {
	if b.dead {
		return a
	}
	if a.dead {
		return b
	}
	a.strays, a.made = mergeFolders(a, b)
	for _, dir := range b.dirs {
		if len(a.dirs) >= maxDirs {
			dir = hole
		}
		if !slices.Contains(a.dirs, dir) {
			a.dirs = append(slices.Clip(a.dirs), dir)
		}
	}
	if !slices.EqualFunc(a.pushed, b.pushed, slices.Equal) {
		a.pushed = [][]string{{hole}}
	}
	w.spend(len(a.vars) * 16)
	merged := a
	for _, vars := range []map[string]variable{a.vars, b.vars} {
		for name := range vars {
			if x, y := w.lookup(a, name), w.lookup(b, name); !slices.Equal(x.values, y.values) {
				merged = w.bind(merged, name, variable{[]string{hole}, x.exported || y.exported})
			}
		}
	}
	return merged
}

// scopeAfter predicts the next call's scope. That call is judged again in its
// real scope before it runs, so a wrong guess can only make it ask again.
func (w *walker) scopeAfter(st state) Scope {
	s := w.scope
	if dir := st.dirs[0]; dir != w.dir && !hasHole(dir) {
		s.Dir = w.native(dir)
	}
	if len(st.vars) == 0 {
		return s
	}
	s.Env = make(map[string]string, len(s.Env))
	maps.Copy(s.Env, w.scope.Env)
	for name, v := range st.vars {
		if v.exported && len(v.values) == 1 && !hasHole(v.values[0]) {
			s.Env[name] = v.values[0]
		} else {
			delete(s.Env, name)
		}
	}
	return s
}

// A stream is what is known about the text in a pipe or a file. The zero value
// is empty.
type stream struct {
	text       string
	paths      bool // one path pattern a line; any choice of the lines fits them still
	downloaded bool
}

var opaque = stream{text: hole}

func pathStream(patterns ...string) stream {
	return stream{text: strings.Join(patterns, "\n") + "\n", paths: true}
}

// then returns the stream followed by another.
func (s stream) then(next stream) stream {
	switch {
	case s.text == "":
		return next
	case next.text == "":
		return s
	case len(s.text)+len(next.text) > maxScriptBytes:
		s.text, next = hole, stream{downloaded: next.downloaded}
	}
	return stream{s.text + next.text, s.paths && next.paths, s.downloaded || next.downloaded}
}

// or returns a stream that is one of two.
func (s stream) or(other stream) stream {
	if both := s.then(other); both.paths || s.text == "" && other.text == "" {
		return both
	}
	return stream{text: hole, downloaded: s.downloaded || other.downloaded}
}

// An outcome is where a command leaves the shell, and what it prints.
type outcome struct {
	ok, failed state
	out        stream
}

func unchanged(st state) outcome { return outcome{ok: st, failed: st} }

// either is the state after a command whose status nothing looks at.
func (w *walker) either(o outcome) state { return w.merge(o.ok, o.failed) }

// oneOf is the outcome of running one of two commands.
func (w *walker) oneOf(a, b outcome) outcome {
	out := a.out
	if a.out != b.out {
		out = a.out.or(b.out)
	}
	return outcome{w.merge(a.ok, b.ok), w.merge(a.failed, b.failed), out}
}
