package policy

import (
	"cmp"
	"slices"
	"strings"
)

// wrapperPrograms start other commands.
func wrapperPrograms() family {
	wrapper := func(values string) behaviour { return program{values: values, leading: true, does: wraps} }
	afterOne := func(values string) behaviour { return program{values: values, leading: true, does: skip{1, wraps}} }
	return family{
		"nohup setsid unbuffer chronic caffeinate busybox toybox catchsegv ssh-agent dbus-run-session fakeroot eatmydata rlwrap torsocks proxychains systemd-inhibit": wrapper(""),

		"nice":             wrapper("-n --adjustment"),
		"ionice":           wrapper("-c -n --class --classdata"),
		"stdbuf":           wrapper("-i -o -e"),
		"xvfb-run":         wrapper("-n -s --server-args"),
		"timeout gtimeout": afterOne("-k --kill-after -s --signal"),
		"taskset chrt":     afterOne(""),
		"time":             program{values: "-f --format", writes: "-o --output", leading: true, abbreviated: true, does: wraps},
		"strace ltrace":    program{values: "-e -p -s -P", writes: "-o", leading: true, does: when{"-p", ReasonPrivilege, wraps}},
		"perf":             program{leading: true, does: verbs{"stat record": wrapper("-e -r -F -o"), "report annotate list script": looks}},
		"valgrind":         wrapper(""),
		"env cross-env":    program{values: "-u --unset -S --split-string", dir: "-C --chdir", leading: true, does: custom(env)},
		"dotenv":           program{reads: "-e -f", leading: true, does: verbs{"run": wrapper(""), otherVerb: wraps}},
		"flock":            program{values: "-w --timeout -E", leading: true, does: custom(flock)},
		"watch":            program{values: "-n --interval", leading: true, does: custom(joinedScript)},
		"entr":             program{leading: true, does: when{"-s", custom(joinedScript), wraps}},
		"script":           program{commands: "-c --command", does: both{writing, manages}},
		"hyperfine": program{values: "-w --warmup -r --runs -m -M -n", commands: "-p --prepare -s --setup -c --cleanup",
			writes: "--export-json --export-markdown --export-csv", does: custom(eachScript)},
		"concurrently": program{values: "-n --names -c -p -s", does: custom(eachScript)},

		"xargs": program{values: "-I -n -P -L -d -s -E --max-args --max-procs --delimiter", reads: "-a --arg-file",
			attached: "-i -l -e", leading: true, does: custom(xargs)},
		"parallel": program{values: "-j --jobs -n -N", leading: true, does: custom(parallel)},

		"sh bash zsh dash ksh ash mksh":        program{values: "-o -O --rcfile --init-file", leading: true, does: custom(shellProgram)},
		"fish csh tcsh nu pwsh powershell cmd": ReasonInlineCode,
		"osascript":                            custom(appleScript),

		"sudo doas pkexec run0 gosu": program{values: "-u --user -g --group -p --prompt -C -h -r -t -T -U", dir: "-D --chdir",
			leading: true, does: both{ReasonPrivilege, custom(env)}},
		"su runuser sg":                   program{values: "-s -u -g", commands: "-c --command", does: ReasonPrivilege},
		"chroot":                          both{ReasonPrivilege, afterOne("")},
		"sudoedit nsenter unshare newgrp": ReasonPrivilege,
	}
}

func env(c *call) {
	argv := slices.Concat(strings.Fields(c.get("-S --split-string")), c.operands)
	if c.action == "env" && strings.ContainsAny(c.get("-S --split-string"), `'"\$`) {
		c.flag(ReasonDynamic)
	}
	for ; len(argv) > 0 && (argv[0] == "-" || strings.Contains(argv[0], "=")); argv = argv[1:] {
		name, value, _ := strings.Cut(argv[0], "=")
		if hasHole(name) {
			c.flag(ReasonDynamic)
		}
		c.setenv(name, value)
	}
	c.exec(argv)
}

func flock(c *call) {
	argv := after(c.operands, 1)
	if len(argv) > 0 {
		c.touch(writing, c.operands[0])
	}
	if among(first(argv), "-c --command") {
		c.shell(first(argv[1:]), nil)
	} else {
		c.exec(argv)
	}
}

func joinedScript(c *call) { c.shell(strings.Join(c.operands, " "), nil) }

func eachScript(c *call) {
	for _, script := range c.operands {
		c.shell(script, nil)
	}
}

func shellProgram(c *call) {
	if c.has("--rcfile --init-file") {
		c.flag(ReasonEnvironment)
	}
	switch {
	case c.has("-n") && !c.has("-i") && !strings.HasPrefix(first(c.operands), "+"):
		c.touch(reading, c.operands...)
	case strings.HasPrefix(first(c.operands), "+"):
		c.flag(ReasonDynamic)
	case c.has("-c"):
		c.shell(first(c.operands), after(c.operands, 2))
	case len(c.operands) == 0 || c.has("-s") || c.operands[0] == "-":
		code := c.in
		c.in = stream{}
		c.runCode(code, "sh")
	default:
		c.runFile(c.operands[0], "sh")
	}
}

// items returns the arguments that xargs makes of its input.
func (c *call) items() []string {
	switch {
	case c.has("-a --arg-file") || c.in.text == "" || strings.ContainsAny(c.in.text, `'"\`) || c.has("-d --delimiter") && !c.in.paths:
		return []string{hole}
	case c.in.paths || c.has("-I -i --replace -0 --null"):
		return strings.Split(strings.TrimSuffix(c.in.text, "\n"), "\n")
	}
	return strings.Fields(c.in.text)
}

func xargs(c *call) {
	argv, items := c.operandsOr("echo"), c.items()
	c.in = stream{}
	if !c.has("-I -i --replace") {
		c.exec(slices.Concat(argv, items))
		return
	}
	for _, item := range items {
		c.exec(c.fillIn(argv, cmp.Or(c.get("-I -i --replace"), "{}"), item))
	}
}

// fillIn replaces a placeholder in each argument.
func (c *call) fillIn(argv []string, placeholder, item string) (filled []string) {
	for _, arg := range argv {
		if c.spend(len(arg) + strings.Count(arg, placeholder)*len(item)) {
			filled = append(filled, strings.ReplaceAll(arg, placeholder, item))
		}
	}
	return filled
}

func parallel(c *call) {
	argv, items := c.operands, c.items()
	if i := slices.Index(argv, ":::"); i >= 0 {
		argv, items = argv[:i], argv[i+1:]
	}
	if c.has("-S --sshlogin") || slices.Contains(argv, "::::") {
		c.flag(ReasonDynamic)
	}
	script := strings.Join(argv, " ")
	if !strings.Contains(script, "{}") {
		script += " {}"
	}
	for _, item := range items {
		c.shell(first(c.fillIn([]string{script}, "{}", item)), nil)
	}
}

func appleScript(c *call) {
	c.flag(ReasonInlineCode)
	for _, line := range c.args {
		if strings.HasPrefix(line, "tell ") && (strings.HasSuffix(line, " to shut down") || strings.HasSuffix(line, " to restart")) {
			c.flag(ReasonShutdown)
		}
	}
}
