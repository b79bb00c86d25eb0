package policy

import "strings"

// A behaviour says what a program does with its arguments. The tables in
// programs_*.go are written with the few kinds in this file. A Reason is one
// too: the program asks, or is blocked, for that reason.
type behaviour interface{ apply(*call) }

func (r Reason) apply(c *call) { c.flag(r) }

// custom is a behaviour that needs code.
type custom func(*call)

func (f custom) apply(c *call) { f(c) }

// A use applies to every operand.
func (u use) apply(c *call) { c.touch(u, c.operands...) }

// program describes options. Each list is separated by spaces.
type program struct {
	values      string // options whose value is just text
	reads       string // options whose value is a path that is read
	writes      string // ... a path that is written
	dir         string // ... the folder to work in
	commands    string // ... a shell command
	attached    string // see grammar
	leading     bool
	words       bool
	abbreviated bool
	needs       *access
	does        behaviour
}

func (p program) apply(c *call) {
	c.grammar = grammar{
		values:      strings.Join([]string{c.values, p.values, p.reads, p.writes, p.dir, p.commands}, " "),
		acting:      p.writes + " " + p.commands,
		attached:    p.attached,
		leading:     p.leading,
		words:       p.words || c.words,
		abbreviated: p.abbreviated || c.abbreviated,
	}
	c.parse()
	if p.needs != nil {
		c.needs = p.needs
	}
	for _, dir := range c.all(p.dir) {
		c.chdir(dir)
	}
	c.touch(reading, c.all(p.reads)...)
	for _, name := range c.all(p.writes) {
		c.save(name, built)
	}
	for _, command := range c.all(p.commands) {
		c.shell(command, nil)
	}
	p.does.apply(c)
}

// verbs picks a behaviour by subcommand. A key lists names, separated by
// spaces; noVerb and otherVerb catch the rest. A subcommand that nothing
// catches asks.
type verbs map[string]behaviour

const (
	noVerb    = "(none)"
	otherVerb = "(other)"
)

func (v verbs) apply(c *call) {
	verb := first(c.operands)
	if b := v.find(verb); b != nil {
		c.takeVerb()
		b.apply(c)
		return
	}
	switch {
	case hasHole(verb):
		c.flag(ReasonDynamic)
	case len(c.operands) == 0 && v.find(noVerb) != nil:
		v.find(noVerb).apply(c)
	case len(c.operands) == 0, among(verb, "help version"):
	case v.find(otherVerb) != nil:
		v.find(otherVerb).apply(c)
	default:
		c.flag(ReasonUnknownProgram)
	}
}

func (v verbs) find(verb string) behaviour {
	for names, b := range v {
		if among(verb, names) {
			return b
		}
	}
	return nil
}

// when picks a behaviour by whether one of some options is given.
type when struct {
	options         string
	then, otherwise behaviour
}

func (w when) apply(c *call) {
	if c.has(w.options) {
		w.then.apply(c)
	} else {
		w.otherwise.apply(c)
	}
}

// mentions picks a behaviour by whether an operand fits one of some patterns.
type mentions struct {
	patterns        string
	then, otherwise behaviour
}

func (m mentions) apply(c *call) {
	for _, operand := range c.operands {
		if fits(operand, m.patterns) {
			m.then.apply(c)
			return
		}
	}
	m.otherwise.apply(c)
}

// both does several things.
type both []behaviour

func (b both) apply(c *call) {
	for _, each := range b {
		each.apply(c)
	}
}

// skip leaves out the first operands, such as grep's pattern.
type skip struct {
	n    int
	then behaviour
}

func (s skip) apply(c *call) {
	c.operands = after(c.operands, s.n)
	s.then.apply(c)
}

// prints is a program that changes nothing and whose output is known.
type prints string

func (p prints) apply(c *call) { c.print(string(p)) }

// everyday is what most programs do.
type everyday int

const (
	looks    everyday = iota // changes nothing and reads no file that it is given
	edits                    // changes the project in ways that can be undone
	manages                  // makes a harmless change that is not in a file
	runs                     // runs the project's code or tools
	rewrites                 // runs, and may change the files that it is given
	tasks                    // runs the project's named tasks, as make and npm run do
	wraps                    // starts its operands as a command
	filters                  // reads files, or passes on some lines of its input
)

func (e everyday) apply(c *call) {
	switch e {
	case edits:
		c.workHere()
		c.note(Write, "")
	case manages:
		c.note(Write, "")
	case rewrites:
		c.touch(writing, c.operands...)
		fallthrough
	case runs:
		c.workHere()
		if c.hasDownloadedTasks() {
			c.flag(ReasonDownloadedCode)
		}
		c.checkArguments()
		c.note(Run, "")
	case tasks:
		c.runTasks()
	case wraps:
		c.exec(c.operands)
	case filters:
		c.touch(reading, c.operands...)
		if len(c.operands) == 0 && c.in.paths {
			c.result.out = c.in
		}
	}
}
