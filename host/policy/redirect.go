package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An outputFile receives a statement's standard output.
type outputFile struct {
	path   string
	before stream // what is in it already
}

// redirect judges a statement's redirections, and returns its input and the
// files that get its output.
func (w *walker) redirect(redirs []*syntax.Redirect, st state, in stream) (stream, []outputFile) {
	var files []outputFile
	for _, r := range redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = stream{text: w.heredoc(r, st)}
		case syntax.WordHdoc:
			in = stream{text: w.text(r.Word, st) + "\n"}
		case syntax.DplIn:
			w.text(r.Word, st)
			in = opaque
		case syntax.RdrIn:
			for _, file := range w.open(reading, "<", r.Word, st) {
				in = w.content(file)
			}
		default:
			if r.Op == syntax.DplOut && r.Word.Lit() != "" && strings.Trim(r.Word.Lit(), "0123456789-") == "" {
				continue
			}
			for _, name := range w.open(writing, ">", r.Word, st) {
				file := outputFile{path: name}
				if r.Op == syntax.AppOut || r.Op == syntax.AppAll {
					file.before = w.content(name)
				}
				if r.N == nil || r.N.Value == "1" {
					files = append(files, file)
				} else {
					w.written[name] = opaque
				}
			}
		}
	}
	return in, files
}

// open judges a redirection's file in each folder that the shell may be in.
func (w *walker) open(u use, action string, word *syntax.Word, st state) (paths []string) {
	for _, dir := range st.dirs {
		for _, name := range w.fields([]*syntax.Word{word}, st.in(dir)) {
			paths = append(paths, w.use(u, absolute(name, dir), Effect{Action: action}))
		}
	}
	return paths
}

// use notes a use of an absolute path by the command that from describes, and
// returns the resolved path.
func (w *walker) use(u use, name string, from Effect) string {
	if len(name) > maxPathBytes && u > readingTree {
		w.steps = -1
	}
	if !w.spend(depth(name)*bytesPerStep/8 + len(name)) {
		return hole
	}
	e, real := w.touch(u, name)
	if u >= moving {
		w.removals = append(w.removals, real)
	}
	if e.Reason == ReasonRecursiveDelete && slices.ContainsFunc(w.scratch, func(dir string) bool { return within(real, dir) }) {
		e = e.because("")
	}
	if u > writing || !fits(real, harmlessDevices) {
		e.Action, e.origin, e.needs = from.Action, from.origin, from.needs
		w.add(e)
	}
	return real
}

// content returns what is known to be in a file.
func (w *walker) content(name string) stream {
	if name == "/dev/null" {
		return stream{}
	}
	if text, ok := w.written[name]; ok {
		return text
	}
	return opaque
}

func (w *walker) heredoc(r *syntax.Redirect, st state) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	x := expansion{walker: w, st: st, whole: true}
	x.parts(r.Hdoc.Parts, true)
	return x.field.String()
}
