package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// simple walks a simple command once for each folder that the shell may be in.
func (w *walker) simple(cmd *syntax.CallExpr, st state, in stream) outcome {
	if len(st.strays) > 0 && len(cmd.Args) > 0 && cmd.Args[0].Lit() == "cd" {
		st = st.onCourse()
	}
	o := w.simpleIn(cmd, st.in(st.dirs[0]), in)
	for _, dir := range st.dirs[1:] {
		o = w.oneOf(o, w.simpleIn(cmd, st.in(dir), in))
	}
	return o
}

func (w *walker) simpleIn(cmd *syntax.CallExpr, st state, in stream) outcome {
	argv := w.fields(cmd.Args, st)
	if len(argv) == 0 {
		for _, a := range cmd.Assigns {
			st = w.assign(st, a.Name.Value, w.evaluate(a, st))
		}
		if len(cmd.Args) == 0 && !slices.ContainsFunc(cmd.Assigns, isComputed) {
			return outcome{ok: st, failed: st.unreachable()}
		}
		return unchanged(st)
	}
	c := &call{walker: w, st: st, cwd: st.dirs[0], in: in}
	for _, a := range cmd.Assigns {
		c.setenv(a.Name.Value, first(w.evaluate(a, c.st).values))
	}
	var o outcome
	if _, defined := w.functions[argv[0]]; !defined {
		o = c.start(argv)
	} else if o = w.callFunction(argv, c.st, in); programNamed(argv[0]) != nil && c.locate(argv[0]) != "" || isVital(argv[0]) {
		o = w.oneOf(o, c.start(argv)) // the definition may not be in force
	}
	for _, a := range cmd.Assigns {
		old := w.lookup(st, a.Name.Value)
		o.ok, o.failed = w.bind(o.ok, a.Name.Value, old), w.bind(o.failed, a.Name.Value, old)
	}
	return o
}

// isVital names what a function must never hide, even where no PATH is known.
func isVital(name string) bool { return among(name, "cd rm dd find git sudo eval exec source kill") }

// isComputed reports whether an assignment may run a command, and so may fail.
func isComputed(a *syntax.Assign) bool { return a.Value == nil || a.Value.Lit() == "" }

type invocationKey struct {
	argv    string
	wrapper *invocation
}

// start judges a program with its arguments.
func (c *call) start(argv []string) outcome {
	c.result = outcome{c.st, c.st, stream{text: hole, downloaded: c.in.downloaded}}
	key := invocationKey{strings.Join(argv, "\x1f"), c.origin}
	if !c.spend(len(key.argv)+len(argv)*16) || !c.descend() {
		return c.result
	}
	defer c.ascend()
	c.action, c.args = programName(argv[0]), argv[1:]
	if c.invocations[key] == nil {
		c.invocations[key] = &invocation{argv: argv, verbs: c.action, rest: c.args, wrapper: c.origin}
	}
	c.origin = c.invocations[key]
	c.parse()
	c.dispatch(argv[0])
	if !c.noted {
		c.note(Read, "") // so that rules and modes see every command
	}
	return c.result
}

func programName(word string) string { return strings.TrimSuffix(path.Base(word), ".exe") }

const systemBins = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin /usr/local/go/bin"

func (c *call) dispatch(word string) {
	known, isPath := programNamed(c.action), strings.Contains(word, "/")
	switch {
	case hasHole(word), !isPath && known == nil && hasWildcard(word):
		c.flag(ReasonDynamic)
		return
	case isPath:
		dir := path.Dir(c.abs(word))
		if known == nil || !among(dir, systemBins) && !slices.Contains(c.searchPath(), dir) || c.isWorkspace(c.follow(dir)) {
			c.runFile(word, "")
		}
		// A project's ./test or ./install is its own script, not the system's.
		if c.noted && !fits(path.Base(dir), "bin .bin sbin Scripts") && !fits(c.action, "*w") {
			known = nil
		}
	case builtins()[word] != nil:
		known = builtins()[word]
	default:
		if file := c.locate(word); hasHole(file) {
			c.note(Run, "")
		} else if c.isWorkspace(file) {
			c.runFound(file)
		} else if known == nil {
			c.flag(ReasonUnknownProgram)
		}
		if known == nil && hasHole(c.locate(word)) {
			c.flag(ReasonUnknownProgram)
		}
	}
	if known != nil && (len(c.args) != 1 || !among(c.args[0], "--version --help")) {
		known.apply(c)
	}
}

func (c *call) searchPath() []string {
	return filepath.SplitList(c.value(c.st, "PATH"))
}

// locate returns the file that PATH gives for a name: "" if there is none, and
// a hole if a folder that is not known comes first.
func (c *call) locate(name string) string {
	for _, dir := range c.searchPath() {
		if hasHole(dir) {
			return hole
		}
		file := absolute(filepath.ToSlash(dir), c.cwd) + "/" + name
		if _, planted := c.written[path.Clean(file)]; planted {
			return path.Clean(file)
		}
		real, seen := c.located[file]
		if !seen && c.spend(len(file)) {
			if info := c.stat(file); info != nil && !info.IsDir() {
				real = c.followParent(file)
				c.programs = append(c.programs, c.native(c.follow(real)))
			}
			c.located[file] = real
		}
		if real != "" {
			return real
		}
	}
	return ""
}

// runFound judges a file that PATH finds in the project or in temp.
func (c *call) runFound(file string) {
	if _, planted := c.written[file]; planted {
		c.runFile(file, "")
		return
	}
	c.add(c.effect(Effect{Kind: Run, Target: c.native(file), IsPath: true}))
}

// runFile judges running a file as a program in a language, or in the one that
// its first line names.
func (c *call) runFile(name, language string) {
	real := c.followParent(c.abs(name))
	if target := c.follow(real); !fits(real, "*/bin/* */.bin/*") { // environments link to their interpreter
		real = target
	}
	content, written := c.written[real]
	if among(real, "/dev/stdin /dev/fd/0") {
		content, written = c.in, true
	}
	e := Effect{Kind: Run, Target: c.native(showHoles(real)), IsPath: isAbs(real), vague: hasHole(real)}
	switch {
	case written && content != built:
		if shebang, _, _ := strings.Cut(content.text, "\n"); language == "" && (!fits(shebang, "#!*") || fits(shebang, "*sh")) {
			language = "sh"
		}
		c.runCode(content, language)
	case hasHole(real):
		c.flag(ReasonDynamic)
	case c.wasDownloaded(real):
		c.flag(ReasonDownloadedCode)
	case !written && !c.inProject(real):
		e = e.because(ReasonOutsideCode)
	case isReleaseTask(strings.TrimSuffix(path.Base(real), path.Ext(real))):
		c.flag(ReasonPublish)
	}
	c.add(c.effect(e))
}

// built is the content of a file that the project's tools have made.
var built = stream{text: hole + hole}

// wasDownloaded reports whether the script fetched a folder that holds a file.
func (w *walker) wasDownloaded(name string) bool {
	for ; isAbs(name) && name != path.Dir(name); name = path.Dir(name) {
		if w.written[name].downloaded {
			return true
		}
	}
	return false
}

// runCode judges source text. Only the shell's own language can be read.
func (c *call) runCode(code stream, language string) {
	switch {
	case code.downloaded:
		c.flag(ReasonDownloadedCode)
	case code.text == "":
	case language == "sh":
		c.shell(code.text, nil)
	case hasHole(code.text):
		c.flag(ReasonUnseenCode)
	default:
		c.flagOn(ReasonInlineCode, code.text)
		c.scanInline(code.text)
	}
}
