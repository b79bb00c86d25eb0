package keeper

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// The test binary turns into a keeper through this package's init.
func wrapped(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", append([]string{wrapArgument}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "GREETING=hello"}
	return cmd
}

func TestWrapPassesStreamsEnvironmentAndStatus(t *testing.T) {
	cmd := wrapped(t, "bash", "-c", "cat; echo $GREETING >&2; exit 5")
	cmd.Stdin = strings.NewReader("input\n")
	if output, _ := cmd.CombinedOutput(); string(output) != "input\nhello\n" || cmd.ProcessState.ExitCode() != 5 {
		t.Errorf("got %q and %v", output, cmd.ProcessState)
	}
}

func TestWrapNamesAMissingProgram(t *testing.T) {
	cmd := wrapped(t, "no-such-program")
	if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), "no-such-program") || cmd.ProcessState.ExitCode() != exitCannotStart {
		t.Errorf("got %q and %v", output, cmd.ProcessState)
	}
}

func TestWrapLeavesNothingBehind(t *testing.T) {
	for name, c := range map[string]struct {
		then string
		code int
	}{"exit": {"exit 3", 3}, "end of stdin": {"sleep 60", 137}, "signal": {"sleep 60", 143}} {
		t.Run(name, func(t *testing.T) {
			cmd := wrapped(t, "bash", "-c", "(setsid sleep 60 & echo $!); "+c.then)
			stdin, _ := cmd.StdinPipe()
			stdout, _ := cmd.StdoutPipe()
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			var orphan int
			if _, err := fmt.Fscan(bufio.NewReader(stdout), &orphan); err != nil {
				t.Fatal(err)
			}
			switch name {
			case "end of stdin":
				_, _ = stdin.Write([]byte("never read")) // must not hide the end
				_ = stdin.Close()
			case "signal":
				_ = cmd.Process.Signal(syscall.SIGTERM)
			}
			_ = cmd.Wait()
			if parent, _ := readStat(orphan); parent != 0 || cmd.ProcessState.ExitCode() != c.code {
				t.Errorf("got %v, and the orphan's parent is %d", cmd.ProcessState, parent)
			}
		})
	}
}

func TestScanningFindsChildren(t *testing.T) {
	cmd := exec.Command("sleep", "60")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	if got := scanChildren()(os.Getpid()); !slices.Equal(got, []int{cmd.Process.Pid}) {
		t.Errorf("got %v, want %d", got, cmd.Process.Pid)
	}
}

func TestImportsAllowAnEarlyTakeOver(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(strings.Fields(string(listed)), "unicode") {
		t.Error("this package depends on unicode, so every keeper would initialise most of the binary")
	}
}
