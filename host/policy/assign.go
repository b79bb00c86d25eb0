package policy

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// codeVariables make programs load code or settings, whatever their value.
	codeVariables = "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_FUNC_* BASH_ALIASES BASH_CMDS SHELLOPTS BASHOPTS " +
		"PROMPT_COMMAND ZDOTDIR CDPATH GLOBIGNORE GCONV_PATH GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND GIT_EXEC_PATH " +
		"GIT_TEMPLATE_DIR GIT_DIR GIT_WORK_TREE GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_KEY_* " +
		"GIT_CONFIG_PARAMETERS GIT_ALLOW_PROTOCOL PYTHONSTARTUP PERL5OPT PERL5DB LESSOPEN LESSCLOSE TAR_OPTIONS " +
		"RIPGREP_CONFIG_PATH npm_config_script_shell NPM_CONFIG_SCRIPT_SHELL npm_config_global NPM_CONFIG_GLOBAL"
	// commandVariables hold a command that other programs start.
	commandVariables = "PAGER MANPAGER GIT_PAGER GH_PAGER AWS_PAGER SYSTEMD_PAGER EDITOR VISUAL GIT_EDITOR " +
		"GIT_SEQUENCE_EDITOR GIT_EXTERNAL_DIFF GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS BROWSER RSYNC_RSH"
	harmlessCommands = "cat less more true false : echo vi vim nano /bin/cat /bin/true /usr/bin/true /dev/null"
	// optionVariables hold options, of which only some load code.
	optionVariables = "NODE_OPTIONS RUBYOPT JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS GOFLAGS"
	loadingOptions  = "-r* --require* --import* --loader* --experimental-loader* -javaagent* -agent* -toolexec* -exec*"
	// lastingVariables are everyday for one command, but would redirect every later one.
	lastingVariables = "HOME XDG_CONFIG_HOME LD_LIBRARY_PATH DYLD_LIBRARY_PATH PYTHONHOME"
)

// assign sets a variable in the shell, from where it may reach later calls.
func (w *walker) assign(st state, name string, v variable) state {
	v.exported = v.exported || w.lookup(st, name).exported
	value := strings.Join(v.values, " ")
	if among(name, lastingVariables) || name == "TMPDIR" && !w.isWorkspace(w.follow(absolute(value, st.dirs[0]))) {
		w.flagVariable(name, value)
	}
	w.checkVariable(name, value)
	return w.bind(st, name, v)
}

func (w *walker) isWorkspace(name string) bool { return w.inProject(name) || w.inTemp(name) }

func (w *walker) checkVariable(name, value string) {
	w.checkSubscript(value)
	if loadsCode(name, value) {
		w.flagVariable(name, value)
	}
}

func loadsCode(name, value string) bool {
	if value == "" || among(value, harmlessCommands) {
		return false
	}
	loads := func(option string) bool { return hasHole(option) || fits(option, loadingOptions) }
	return fits(name, codeVariables) || among(name, commandVariables) ||
		among(name, "PS4 ENV") && strings.ContainsAny(value, "$`/") ||
		among(name, optionVariables) && slices.ContainsFunc(strings.Fields(value), loads)
}

func (w *walker) flagVariable(name, value string) {
	e := Effect{Kind: Run, Action: "export", Target: showHoles(name + "=" + value), vague: hasHole(value)}
	w.add(e.because(ReasonEnvironment))
}

// checkSubscript catches a[$(command)], which bash runs when it takes the text
// for a number or a name.
func (w *walker) checkSubscript(text string) {
	if _, subscript, ok := strings.Cut(text, "["); ok && !strings.Contains(text, "\n") &&
		!strings.HasPrefix(text, "[") && fits(subscript, "*$(*]* *`*]*") {
		w.unknown(ReasonDynamic, text)
	}
}

// evaluate returns the variable that an assignment makes.
func (w *walker) evaluate(a *syntax.Assign, st state) variable {
	old := w.lookup(st, a.Name.Value).values
	var values []string
	switch {
	case a.Array != nil:
		if a.Append {
			values = slices.Clone(old)
		}
		for _, elem := range a.Array.Elems {
			if elem.Index != nil {
				w.expression(elem.Index, st)
			}
			if elem.Value != nil {
				values = append(values, w.fields([]*syntax.Word{elem.Value}, st)...)
			}
		}
	case a.Index != nil:
		w.expression(a.Index, st)
		values = append([]string{hole, w.text(a.Value, st)}, old...)
	case a.Naked:
		values = old
	case a.Append:
		values = []string{first(old) + w.text(a.Value, st)}
	default:
		values = []string{w.text(a.Value, st)}
	}
	w.spend(len(values)*16 + len(first(values)))
	return variable{values: values}
}

// declare walks export, local, declare and readonly.
func (w *walker) declare(cmd *syntax.DeclClause, st state) state {
	variant := cmd.Variant.Value
	var flags string
	for _, a := range cmd.Args {
		if a.Name != nil {
			v := w.evaluate(a, st)
			v.exported = variant == "export" || strings.Contains(flags, "x")
			if a.Naked && len(v.values) == 0 {
				v.values = []string{hole}
			}
			st = w.assign(st, a.Name.Value, v)
			continue
		}
		for _, word := range w.fields([]*syntax.Word{a.Value}, st) {
			if strings.HasPrefix(word, "-") {
				flags += word
			} else {
				st = w.assignWord(st, word, variant == "export")
			}
		}
	}
	// Exported functions and references to other names are not followed.
	exportsFunction := strings.Contains(flags, "f") && (variant == "export" || strings.Contains(flags, "x"))
	if exportsFunction || variant != "export" && strings.ContainsAny(flags, "nlu") {
		w.unknown(ReasonDynamic, variant+" "+flags)
	}
	return st
}

// assignWord sets a variable from an expanded NAME=value.
func (w *walker) assignWord(st state, word string, exported bool) state {
	name, value, ok := strings.Cut(word, "=")
	if !syntax.ValidName(name) {
		w.unknown(ReasonDynamic, "export "+word)
		return st
	}
	if !ok {
		value = w.value(st, name)
	}
	return w.assign(st, name, variable{[]string{value}, exported})
}
