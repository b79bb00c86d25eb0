package policy

import (
	"slices"
	"strings"
)

// A grammar says how a program reads its options.
type grammar struct {
	values      string // options that take a value
	acting      string // those of them whose value is written or run
	attached    string // short options whose optional value follows without a space
	leading     bool   // options end at the first operand
	words       bool   // -abc is one option, not three
	abbreviated bool   // --rec means --recursive
}

type option struct{ name, value string }

// arguments are a call's words, sorted into options and operands.
type arguments struct {
	grammar
	args     []string // after the subcommands taken so far
	before   []string // the options before those subcommands
	earlier  []option // the same, parsed
	options  []option
	operands []string
	firstAt  int // where in args the first operand is
	dashesAt int // how many operands come before --, or -1
}

func (a *arguments) parse() {
	a.options, a.operands, a.firstAt, a.dashesAt = slices.Clip(a.earlier), nil, len(a.args), -1
	for i := 0; i < len(a.args); i++ {
		switch arg := a.args[i]; {
		case arg == "--":
			a.dashesAt, a.firstAt = len(a.operands), min(a.firstAt, i+1)
			a.operands = append(a.operands, a.args[i+1:]...)
			return
		case len(arg) > 1 && arg[0] == '-':
			if a.parseOption(arg) && i+1 < len(a.args) {
				i++
				a.options[len(a.options)-1].value = a.args[i]
			}
		case a.leading:
			a.firstAt, a.operands = i, a.args[i:]
			return
		default:
			a.firstAt = min(a.firstAt, i)
			a.operands = append(a.operands, arg)
		}
	}
}

// parseOption reports whether the next argument is the option's value.
func (a *arguments) parseOption(arg string) bool {
	if a.words || arg[1] == '-' || among(arg, a.values) {
		name, value, joined := strings.Cut(arg, "=")
		a.options = append(a.options, option{name, value})
		return !joined && (among(name, a.values) || a.is(option{name: name}, a.acting))
	}
	for i := 1; i < min(len(arg), 32); i++ {
		name, rest := "-"+arg[i:i+1], arg[i+1:]
		if takes := among(name, a.values); takes || among(name, a.attached) {
			a.options = append(a.options, option{name, strings.TrimPrefix(rest, "=")})
			return takes && rest == ""
		}
		a.options = append(a.options, option{name: name})
	}
	return false
}

func (a *arguments) is(o option, names string) bool {
	return among(o.name, names) ||
		a.abbreviated && len(o.name) > 2 && o.name[1] == '-' && strings.Contains(" "+names, " "+o.name)
}

// has reports whether one of the named options is given, and not switched off.
func (a *arguments) has(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool {
		return a.is(o, names) && (len(o.name) == 2 || o.value != "false" && o.value != "none")
	})
}

// all returns the values of the named options.
func (a *arguments) all(names string) (values []string) {
	for _, o := range a.options {
		if names != "" && a.is(o, names) {
			values = append(values, o.value)
		}
	}
	return values
}

// get returns the last value of the named options.
func (a *arguments) get(names string) string {
	values := a.all(names)
	return first(after(values, max(0, len(values)-1)))
}

// operandsOr returns the operands, or a default if there are none.
func (a *arguments) operandsOr(fallback string) []string {
	if len(a.operands) == 0 {
		return []string{fallback}
	}
	return a.operands
}

// takeVerb makes the first operand part of the call's action.
func (c *call) takeVerb() {
	head := arguments{grammar: c.grammar, args: c.args[:c.firstAt], earlier: c.earlier}
	head.parse()
	c.action += " " + c.operands[0]
	c.before, c.earlier = slices.Concat(c.before, head.args), head.options
	c.args = c.args[c.firstAt+1:]
	c.origin.verbs, c.origin.rest = c.action, c.args
	if c.leading {
		c.grammar = grammar{words: c.words, abbreviated: c.abbreviated}
	}
	c.parse()
}
