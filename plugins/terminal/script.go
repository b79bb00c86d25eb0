package terminal

import (
	"runtime"
	"strings"
)

// The script that bash runs needs only the three standard streams:
//
//	0  the command, ended by NUL; then a background job's input
//	1  the command's stdout and stderr
//	2  the shell's final state: NUL, the directory, NUL, `declare -px`, NUL
//
// It is one line, so that line numbers in errors are the command's own. It uses
// only builtins, and nothing newer than the bash 3.2 of macOS.
const (
	// A command that arrives cut short is not run.
	readCommand = `IFS= read -r -d '' __sidecar_command || exit 126; `
	// Without this, bash goes on to the next command if the current one handles SIGINT.
	stopOnInterrupt = `trap 'builtin exit 130' INT; `
	runCommand      = `eval "$__sidecar_command"`

	// Descriptor 97 is out of the way of those that scripts commonly pick.
	defineReport = `__sidecar_report() { if [[ $BASH_SUBSHELL = 0 && ! ${__sidecar_reported-} ]]; then __sidecar_reported=1; ` +
		`{ builtin printf '\0'; builtin pwd PWD_FLAG; builtin printf '\0'; builtin declare -px; builtin printf '\0'; } >&97 || builtin :; fi; }; ` +
		`trap '{ __sidecar_report; } &>/dev/null' EXIT; `
	// A command's own EXIT trap replaces ours, so the ways out have to report first.
	reportBeforeExit = `[[ -o posix ]] || exit() { { __sidecar_code=$?; builtin set +xv; __sidecar_report; } &>/dev/null; builtin exit "${@:-$__sidecar_code}"; }; ` +
		`trap '{ [[ $- != *e* ]] || __sidecar_report; } &>/dev/null' ERR; `
	reportAndExit = `; { __sidecar_code=$?; builtin set +xv; __sidecar_report; } &>/dev/null; builtin exit $__sidecar_code`
)

func script(args commandArgs, remote bool) string {
	input := " </dev/null"
	switch {
	case args.PTY:
		input = " <&1"
	case args.Background:
		input = ""
	}
	if args.Background {
		return readCommand + "exec 2>&1" + input + "; " + stopOnInterrupt + runCommand
	}
	pwdFlag := "-L"
	if runtime.GOOS == "windows" && !remote {
		pwdFlag = "-W" // Git Bash's way to a Windows path
	}
	prelude := readCommand + "exec 97>&2 2>&1" + input + "; " + stopOnInterrupt + strings.Replace(defineReport, "PWD_FLAG", pwdFlag, 1)
	if strings.Contains(args.Command, "trap") {
		prelude += reportBeforeExit
	}
	return prelude + runCommand + reportAndExit
}
