package policy

import (
	"path"
	"slices"
	"strings"
)

// A call is one program being started. Behaviours read its arguments and say
// what it does through its methods.
type call struct {
	*walker
	arguments
	st     state
	cwd    string
	env    []string // NAME=value, set for this call alone
	in     stream
	action string
	origin *invocation
	needs  *access
	result outcome
	noted  bool // it has an effect of its own
}

func (c *call) abs(name string) string { return absolute(name, c.cwd) }

func (c *call) chdir(dir string) { c.cwd = c.follow(c.abs(dir)) }

func (c *call) setenv(name, value string) {
	c.checkVariable(name, value)
	c.env = append(slices.Clip(c.env), name+"="+value)
	c.st = c.bind(c.st, name, variable{[]string{value}, true})
}

func (c *call) print(text string) { c.result.out = stream{text: text} }

// effect marks an effect as this call's.
func (c *call) effect(e Effect) Effect {
	c.noted = true
	e.Action, e.origin, e.needs = showHoles(c.action), c.origin, c.needs
	return e
}

// note adds an effect whose target is the call's own arguments, which keeps a
// grant for it as narrow as the command.
func (c *call) note(kind Kind, reason Reason, more ...string) {
	words := slices.Concat(c.before, c.args, more)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \n'") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	if len(c.env) > 0 {
		words = append(words, "(with "+strings.Join(c.env, " ")+")")
	}
	if reason != "" {
		if dir := c.follow(c.cwd); dir != c.project {
			words = append(words, "(in "+c.shorten(dir)+")")
		}
	}
	target := strings.Join(words, " ")
	c.spend(len(target))
	vague := hasHole(c.action+target) || strings.Contains(target, someNumber)
	c.add(c.effect(Effect{Kind: kind, Target: showHoles(target), vague: vague}).because(reason))
}

// flag makes the call ask, or blocks it.
func (c *call) flag(reason Reason) { c.flagOn(reason, c.in.text) }

// flagOn is flag for a call that acts on some input as well as its arguments.
func (c *call) flagOn(reason Reason, input string) {
	var more []string
	if input != "" && !slices.Contains(c.args, input) {
		more = []string{"<<<", input}
	}
	c.note(reason.meaning().kind, reason, more...)
}

// touch notes a use of some paths.
func (c *call) touch(u use, names ...string) {
	for _, name := range names {
		if name == "" || name == "-" && u <= writing {
			continue
		}
		before := len(c.effects)
		c.use(u, c.abs(name), Effect{Action: showHoles(c.action), origin: c.origin, needs: c.needs})
		c.noted = c.noted || len(c.effects) > before
	}
}

// save notes that the call writes known content to a file.
func (c *call) save(name string, content stream) {
	c.touch(writing, name)
	c.written[c.follow(c.abs(name))] = content
}

// workHere notes that the call changes its working folder, which matters only
// outside the project.
func (c *call) workHere() {
	if !c.inProject(c.follow(c.cwd)) {
		c.touch(writing, ".")
	}
}

// exec judges another program that the call starts.
func (c *call) exec(argv []string) outcome {
	if len(argv) == 0 {
		return c.result
	}
	inner := &call{walker: c.walker, st: c.st.in(c.cwd), cwd: c.cwd, env: c.env, in: c.in, origin: c.origin}
	o := inner.start(argv)
	c.result.out, c.noted = o.out, true // rules reach the wrapper through the inner call's origin
	return o
}

// shell judges a script that the call hands to a new shell.
func (c *call) shell(source string, args []string) {
	st := c.st.in(c.cwd)
	for name, v := range st.vars {
		if !v.exported {
			st = c.bind(st, name, variable{values: []string{hole}})
		}
	}
	st = c.bind(st, "@", variable{values: args})
	c.result.out = c.subshell(st, func() outcome { return c.eval(source, st) }).out
}

// eval judges source text. With holes in it, it could be anything, but what is
// visible may still be forbidden.
func (c *call) eval(source string, st state) outcome {
	if hasHole(source) {
		c.flag(ReasonUnseenCode)
		if strings.Trim(source, hole+" \n") == "" {
			return unchanged(st)
		}
		source = strings.ReplaceAll(source, hole, "${__unknown}")
	}
	return c.script(source, st, c.in)
}

// inside returns where a file lands when it is put into a folder.
func inside(dir, file string) string { return dir + "/" + path.Base(file) }
