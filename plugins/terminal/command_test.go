//go:build linux

package terminal_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sidecar/sidecar/plugins/internal/output"
)

func TestOutputAndExitCode(t *testing.T) {
	h := start(t)
	h.setenv("PAGER=less", "EDITOR=vi")
	for _, c := range []struct {
		command, output string
		code            int
	}{
		{"echo a; echo b >&2; echo c", "a\nb\nc\n", 0},
		{"exit 130", "", 130},
		{"kill -KILL $$", "", 137},
		{"true\nno-such-program", "bash: line 2: no-such-program: command not found\n", 127},
		{"cat; read line; echo $? $#", "1 0\n", 0},
		{"echo $PAGER $GIT_PAGER $EDITOR", "cat cat true\n", 0},
		{`printf '\033[1;31mred\033[0m \033]0;title\a\xff\0é'`, "red \uFFFD\uFFFDé", 0},
		{"set -x; echo a", "++ echo a\na\n", 0},
		{"trap 'echo bye $?' EXIT; false", "bye 1\n", 1},
		{"trap 'echo bye $?' EXIT; false || exit", "bye 1\n", 1},
		{"yes | head -1", "y\n", 0},
		{"exec echo replaced", "replaced\n", 0},
		{"echo a # comment", "a\n", 0},
		{"find /proc/$$/fd -lname \"$(readlink /proc/$PPID/fd/0 | tr '[]' '??')\"", "", 0}, // the lifeline is not inherited
	} {
		r := h.run(c.command)
		if r.Output != c.output || r.ExitCode != c.code || r.Failed != (c.code != 0) || r.Interrupted || r.JobID != "" {
			t.Errorf("%q: got %v, want %q and %d", c.command, r.Result, c.output, c.code)
		}
	}
	if got := h.run("true").Json; got != `{"output":"","exit_code":0,"error":null}` {
		t.Errorf("got %s", got)
	}
}

func TestBadCallsNameTheCause(t *testing.T) {
	h := start(t)
	for want, a := range map[string]args{
		"empty":           {"command": " "},
		"NUL":             {"command": "echo \x00"},
		"at least 1":      {"command": "true", "timeout": 0},
		"set background":  {"command": "true", "timeout": 601},
		"does not exist":  {"command": "true", "workdir": "missing"},
		"not a directory": {"command": "true", "workdir": "/dev/null"},
		"over 4 MiB":      {"command": "#" + strings.Repeat("x", 4<<20)},
	} {
		if r := h.terminal(a); !strings.Contains(r.Error, want) || r.ExitCode != -1 || !r.Failed || r.NotStarted {
			t.Errorf("got %v, want an error with %q", r.Result, want)
		}
	}
	if r := h.run("echo fine"); r.Output != "fine\n" {
		t.Errorf("afterwards: %v", r.Result)
	}
}

func TestCommandLongerThanOneArgument(t *testing.T) {
	text := strings.Repeat("a 'line' with $signs, \\ and é\n", 10_000)
	h := start(t)
	h.run("cat >file <<'END'\n" + text + "END")
	if got, _ := os.ReadFile(h.Context.Project + "/file"); string(got) != text {
		t.Errorf("the file has %d bytes, want %d", len(got), len(text))
	}
}

func TestNoStartupCodeRuns(t *testing.T) {
	h := start(t)
	h.run("echo 'echo sourced' | tee ~/.bashrc ~/.bash_profile >rc")
	h.setenv("BASH_ENV=./rc", "SSH_CLIENT=x", "SHELLOPTS=xtrace", "BASH_FUNC_ls%%=() { echo imported; }")
	if r := h.run("ls"); r.Output != "rc\n" || len(r.Shell.Unset) != 0 {
		t.Errorf("got %v", r.Result)
	}
}

func TestShellStateIsReportedHoweverTheCommandEnds(t *testing.T) {
	h := start(t)
	h.setenv("OLD=1", "KEPT=a\"b\n$c", "odd.name=1", "PS1=$ ")
	sub := filepath.Join(h.Context.Project, "sub é\ndir")
	if err := os.Mkdir(sub, 0o700); err != nil {
		t.Fatal(err)
	}
	const change = "cd sub*; export NEW=1; unset OLD OLDPWD; "
	for _, command := range []string{
		change,
		change + "exit 3",
		"set -euo pipefail; " + change + "false; cd /",
		"set -avx; " + change,
		"trap 'echo bye' EXIT; " + change,
		"trap 'echo bye' EXIT; " + change + "f() { exit 3; }; f",
		"set -e; trap 'echo bye' EXIT; " + change + "false",
		"trap : EXIT; (cd /; exit 1); false; " + change,
		"set -o posix; " + change + "exit",
		change + "exec >/dev/null 2>&1 3>&1; IFS=x; printf() { :; }; declare -ax LIST=(1 'a b'); export UNASSIGNED",
		change + "\nif then",
		change + "export PAGER=less HUGE=$(printf %0200000d 0)",
	} {
		r := h.run(command)
		if r.Cwd != sub || r.Shell.GetDir() != sub || fmt.Sprintf("%s", r.Shell.Set) != "[NEW=1]" || !slices.Equal(r.Shell.Unset, []string{"OLD"}) {
			t.Errorf("%q: got %.500v", command, r.Result)
		}
		if strings.Contains(r.Output, "sidecar") {
			t.Errorf("%q shows the wrapper: %s", command, r.Output)
		}
	}
	if r := h.terminal(args{"command": "cd /; export A=1", "workdir": sub}); r.Cwd != "" || r.Shell.Dir != "" || string(r.Shell.Set[0]) != "A=1" {
		t.Errorf("with workdir: %v", r.Result)
	}
}

func TestAnyValueIsCarried(t *testing.T) {
	var everyByte []byte
	for b := 1; b < 256; b++ {
		everyByte = append(everyByte, byte(b))
	}
	for _, locale := range []string{"C", "C.UTF-8"} {
		h := start(t)
		h.setenv("LC_ALL=" + locale)
		for _, value := range []string{string(everyByte), "", "a\ndeclare -x B=\"2\"\n", "é \\ \" ' ` $x $'y'", "\x01\x7f123"} {
			h.setenv(fmt.Sprintf("V%d=%s", len(h.Context.Env), value))
			r := h.run(fmt.Sprintf(`export COPY="$V%d"`, len(h.Context.Env)-1))
			if len(r.Shell.GetSet()) != 1 || string(r.Shell.Set[0]) != "COPY="+value || len(r.Shell.Unset) != 0 {
				t.Errorf("%s, %q: got %v", locale, value, r.Shell)
			}
		}
	}
}

func TestLongOutputIsCutAndSaved(t *testing.T) {
	r := start(t).run("seq 100000")
	head, tail, cut := strings.Cut(r.Output, "[... output cut here")
	if !cut || !strings.HasPrefix(head, "1\n2\n") || !strings.HasSuffix(tail, "\n100000\n") || len(r.Json) > output.Limit+500 || len(tail) < len(head) {
		t.Errorf("got %d bytes of head and %d of tail in %d", len(head), len(tail), len(r.Json))
	}
	if saved, _ := os.ReadFile(r.OutputFile); len(saved) != 588895 || !strings.Contains(r.Output, r.OutputFile) {
		t.Errorf("%q has %d bytes", r.OutputFile, len(saved))
	}
}

func TestFloodKeepsMemoryFlat(t *testing.T) {
	h := start(t)
	live := 0
	h.Handler.Output = func(chunk []byte) { live += len(chunk) }
	peakKB := func() (kb int) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", h.PID()))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(rest, &kb); err != nil {
			t.Fatal(err)
		}
		return kb
	}
	before := peakKB()
	r := h.run("head -c 500M /dev/zero; echo end")
	if !strings.HasSuffix(r.Output, "end\n") || len(r.Output) > output.Limit || live == 0 || live > 250<<20 {
		t.Errorf("%d bytes in the result and %d live", len(r.Output), live)
	}
	if info, err := os.Stat(r.OutputFile); err != nil || info.Size() != output.FileLimit {
		t.Errorf("the saved file: %v, %v", info, err)
	}
	if grown := peakKB() - before; grown > 100<<10 {
		t.Errorf("the plugin grew by %d KB", grown)
	}
}

func TestPseudoTerminal(t *testing.T) {
	h := start(t)
	r := h.terminal(args{"command": "test -t 0 -a -t 1 -a -t 2 && echo tty >/dev/tty; cat; cat; cd /", "pty": true})
	if r.Output != "tty\n" || r.Cwd != "/" {
		t.Errorf("got %v", r.Result)
	}
	id := h.terminal(args{"command": "read -r name </dev/tty; echo hello $name; cat", "pty": true, "background": true}).JobID
	h.process(args{"action": "submit", "session_id": id, "data": "Ada"})
	h.act("close", id)
	if r := h.act("wait", id); r.Status != "exited" || r.Output != "Ada\nhello Ada\n" {
		t.Errorf("got %v", r.Result)
	}
}
