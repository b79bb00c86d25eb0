package environ

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/self"
)

const (
	// loginTimeout is how long a login profile may take before the host's own PATH is used.
	loginTimeout = 10 * time.Second
	// loginDelay keeps the shell from slowing the host's start and its first session.
	loginDelay  = 100 * time.Millisecond
	loginMarker = "SIDECAR_LOGIN_PATH="
	defaultPath = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
)

// systemFolders are all that a desktop launcher puts on PATH.
var systemFolders = []string{"", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/usr/games", "/usr/local/games", "/snap/bin"}

// loginPath is the PATH that the user has in a terminal.
type loginPath struct {
	inherited string
	ask       func() // begins, once
	done      chan struct{}
	found     string // set before done closes
}

// startLoginPath asks the login shell in the background, and only if the host's own PATH is bare.
func startLoginPath(env map[string]string) *loginPath {
	l := &loginPath{inherited: cmp.Or(env["PATH"], defaultPath), ask: func() {}, done: make(chan struct{})}
	isUsers := func(folder string) bool { return !slices.Contains(systemFolders, folder) }
	if runtime.GOOS == "windows" || slices.ContainsFunc(filepath.SplitList(env["PATH"]), isUsers) {
		close(l.done)
		return l
	}
	l.ask = sync.OnceFunc(func() {
		go func() {
			defer close(l.done)
			l.found = askLoginShell(env)
		}()
	})
	time.AfterFunc(loginDelay, l.ask)
	return l
}

func (l *loginPath) wait(ctx context.Context) string {
	select {
	case <-l.done:
	case <-ctx.Done():
	}
	select {
	case <-l.done:
		return cmp.Or(l.found, l.inherited)
	default:
		return l.inherited
	}
}

// askLoginShell returns "" if the shell does not say. Whatever the profile starts ends with its keeper.
func askLoginShell(env map[string]string) string {
	// The outer shell takes stdin away, which is the keeper's lifeline and would let a profile wait for input.
	cmd := self.Kept("/bin/sh", "-c", `exec "$@" </dev/null`, "sh",
		cmp.Or(env["SHELL"], "/bin/sh"), "-l", "-i", "-c", `printf '\n`+loginMarker+`%s\n' "$PATH"`)
	cmd.Dir, cmd.Env = "/", []string{}
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	self.Detach(cmd) // an interactive shell would take over the host's terminal
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return ""
	}
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return ""
	}
	timer := time.AfterFunc(loginTimeout, func() { _, _ = lifeline.Close(), output.Close() })
	defer func() {
		timer.Reset(0)
		go func() { _ = cmd.Wait() }()
	}()
	for lines := bufio.NewScanner(io.LimitReader(output, 1<<20)); lines.Scan(); {
		if path, ok := strings.CutPrefix(lines.Text(), loginMarker); ok {
			return path
		}
	}
	return ""
}
