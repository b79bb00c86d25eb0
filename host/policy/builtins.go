package policy

import (
	"slices"
	"strconv"
	"strings"
)

// ownJob is the value of $!. Stopping a job that the script started is everyday.
const ownJob = "%+"

func shellBuiltins() family {
	return family{
		": true false test [ wait jobs disown fg bg type times umask ulimit dirs caller help compgen getopts let break continue return": prints(""),

		"exit logout":       custom(exit),
		"cd":                custom(cd),
		"pushd":             custom(pushd),
		"popd":              custom(popd),
		"pwd":               custom(func(c *call) { c.print(c.cwd + "\n") }),
		"echo":              custom(echo),
		"printf":            program{values: "-v", leading: true, does: custom(printf)},
		"read":              program{values: "-a -d -i -n -N -p -t -u", does: custom(read)},
		"mapfile readarray": program{values: "-d -n -O -s -u -c", commands: "-C", does: custom(read)},
		"set":               custom(set),
		"shift":             custom(shift),
		"unset":             custom(unset),
		"shopt":             mentions{"expand_aliases cdable_vars lastpipe", ReasonDynamic, prints("")},
		"alias unalias":     prints(""),
		"hash":              when{"-p", ReasonEnvironment, prints("")},
		"enable":            ReasonEnvironment,
		"history":           when{"-c -d -w", ReasonDestroyFile, looks},
		"eval":              custom(func(c *call) { c.result = c.eval(strings.Join(c.args, " "), c.st) }),
		"source .":          program{leading: true, does: custom(source)},
		"trap":              custom(trap),
		"exec":              program{values: "-a", leading: true, does: wraps},
		"kill":              custom(kill),

		"command builtin": program{leading: true, does: when{"-v -V", looks,
			custom(func(c *call) { c.result = c.exec(c.operands) })}},
		"export declare typeset local readonly": custom(export),
	}
}

// leave sets the shell's state after a builtin that prints nothing.
func (c *call) leave(st state) { c.result = unchanged(st) }

func exit(c *call) { c.leave(c.st.unreachable()) }

func echo(c *call) {
	args, flags := c.args, ""
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		flags, args = flags+args[0], args[1:]
	}
	text := strings.Join(args, " ")
	if strings.Contains(flags, "e") {
		text = interpretEscapes(text)
	}
	if !strings.Contains(flags, "n") {
		text += "\n"
	}
	c.print(text)
}

func printf(c *call) {
	format := interpretEscapes(strings.ReplaceAll(first(c.operands), `\0`, `\n`))
	if strings.Contains(first(c.operands), `\0`) && !strings.HasSuffix(first(c.operands), `\0`) {
		format = hole
	}
	pieces := strings.Split(format, "%s")
	text := hole
	if args := after(c.operands, 1); !strings.Contains(strings.Join(pieces, ""), "%") && c.spend(len(format)*len(args)) {
		var b strings.Builder
		for more := true; more; more = len(args) > 0 && len(pieces) > 1 {
			b.WriteString(pieces[0])
			for _, piece := range pieces[1:] {
				b.WriteString(first(args) + piece)
				args = after(args, 1)
			}
		}
		text = b.String()
	}
	c.print(text)
	if name := c.get("-v"); name != "" {
		c.leave(c.assignWord(c.st, name+"="+text, false))
	}
}

func read(c *call) {
	value := hole
	if line := strings.TrimSuffix(c.in.text, "\n"); c.in.paths && len(c.operands) == 1 && !strings.Contains(line, "\n") {
		value = line
	} else if c.in.paths && len(c.operands) == 1 && c.allInProject(strings.Split(line, "\n")) {
		value = c.project + "/" + someFiles
	}
	st := c.st
	for _, name := range append(c.all("-a"), c.operandsOr("REPLY")...) {
		st = c.assignWord(st, name+"="+value, false)
	}
	c.leave(st)
}

func (c *call) allInProject(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		real := c.follow(c.abs(name))
		return !c.spend(len(name)) || !c.inProject(real) || isGitInternal(real)
	})
}

func set(c *call) {
	c.print("")
	var positional []string
	for i := 0; i < len(c.args) && positional == nil; i++ {
		switch arg := c.args[i]; {
		case arg == "--":
			positional = c.args[i+1:]
		case !fits(arg, "-* +*"):
			positional = c.args[i:]
		default:
			named := strings.HasSuffix(arg, "o")
			if strings.Contains(arg, "e") || named && first(after(c.args, i+1)) == "errexit" {
				c.exitsOnError = arg[0] == '-' && c.depth <= 2 // deeper, it may be conditional
			}
			if named {
				i++
			}
		}
	}
	if positional != nil {
		c.leave(c.bind(c.st, "@", variable{values: positional}))
	}
}

func shift(c *call) {
	rest := []string{hole}
	if n, err := strconv.Atoi(c.operandsOr("1")[0]); err == nil && n >= 0 {
		rest = after(c.lookup(c.st, "@").values, n)
	}
	c.leave(c.bind(c.st, "@", variable{values: rest}))
}

func unset(c *call) {
	st := c.st
	for _, name := range c.operands {
		c.checkSubscript(name)
		if !c.has("-f") {
			st = c.bind(st, name, variable{})
		}
	}
	c.leave(st)
}

// export is reached only by roundabout ways, such as "command export".
func export(c *call) {
	st := c.st
	for _, word := range c.operands {
		st = c.assignWord(st, word, c.action == "export")
	}
	if len(c.options) > 0 {
		c.flag(ReasonDynamic)
	}
	c.leave(st)
}

// toolSetup are the usual files outside the project that put a tool on PATH.
const toolSetup = "*/.nvm/nvm.sh */.cargo/env */sdkman-init.sh */.asdf/asdf.sh */profile.d/conda.sh */bin/activate " +
	"*/.bashrc */.zshrc */.profile */.bash_profile /etc/profile /etc/os-release"

func source(c *call) {
	name := first(c.operands)
	real := c.follow(c.abs(name))
	c.touch(reading, name)
	if content, written := c.written[real]; written && content != built && !content.downloaded {
		c.result = c.eval(content.text, c.st)
		return
	}
	if fits(real, toolSetup) && !hasHole(real) && !c.inTemp(real) && !c.wasDownloaded(real) {
		c.note(Run, "")
	} else {
		c.runFile(name, "sh")
	}
	if env, ok := strings.CutSuffix(real, "/bin/activate"); ok {
		st := c.bind(c.st, "VIRTUAL_ENV", variable{[]string{env}, true})
		c.leave(c.bind(st, "PATH", variable{[]string{env + "/bin:" + c.value(st, "PATH")}, true}))
	}
}

// trap judges the handler now, though it runs later and perhaps elsewhere.
func trap(c *call) {
	c.print("")
	if len(c.operands) > 1 && c.operands[0] != "-" {
		c.subshell(c.st, func() outcome { return c.eval(c.operands[0], c.st) })
	}
}

func kill(c *call) {
	signal, targets := "", c.args
	if among(first(targets), "-s -n --signal") {
		signal, targets = first(after(targets, 1)), after(targets, 2)
	} else if len(targets) > 1 && strings.HasPrefix(targets[0], "-") && targets[0] != "--" {
		signal, targets = targets[0][1:], targets[1:]
	}
	switch {
	case signal == "0" || among(first(c.args), "-l -L"):
	case anyAmong(targets, "-1 1"):
		c.flag(ReasonShutdown)
	case slices.ContainsFunc(targets, func(target string) bool { return !strings.HasPrefix(target, "%") }):
		c.flag(ReasonKill)
	default:
		manages.apply(c)
	}
}
