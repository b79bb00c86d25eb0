// Package remote runs programs on another machine, through ssh or any command
// that can start bash there. Nothing is installed on it.
package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/go-plugin"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

const (
	startTimeout       = 30 * time.Second
	maxDiagnosticBytes = 2000
)

// Links reaches machines with processes of a pool, which end when that is closed.
type Links struct {
	mu      sync.Mutex
	masters map[string]*master
}

// master is an ssh process that holds a connection for others to share. The
// plugin that needs it first starts it, and the host's other plugins find its socket.
type master struct {
	settled chan struct{} // closed once the rest is set
	socket  string
	tree    *proctree.Tree // nil unless this plugin started it
	err     error
}

// sshArgs puts first what the user cannot override, since ssh takes the first value of an option.
func sshArgs(r *sdk.Remote, sharing ...string) []string {
	return slices.Concat(
		[]string{"ssh", "-T", "-oBatchMode=yes", "-oControlPersist=no", "-oRemoteCommand=none", "-oClearAllForwardings=yes"}, sharing, r.SshArgs,
		[]string{"-oConnectTimeout=15", "-oServerAliveInterval=5", "-oServerAliveCountMax=3", "--", r.Ssh})
}

// shellCommand returns the local command whose streams are those of a bash on the machine.
func (l *Links) shellCommand(ctx context.Context, pool *proctree.Pool, r *sdk.Remote) ([]string, error) {
	if r.Ssh == "" {
		return append(slices.Clone(r.Command), "bash"), nil
	}
	if runtime.GOOS == "windows" { // its OpenSSH cannot share a connection
		return append(sshArgs(r), "bash"), nil
	}
	m := l.master(pool, r)
	select {
	case <-m.settled:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// When the server's MaxSessions is used up, this ssh makes a connection of its own.
	return append(sshArgs(r, "-oControlMaster=no", "-S", m.socket), "bash"), m.err
}

func (l *Links) master(pool *proctree.Pool, r *sdk.Remote) *master {
	key := strings.Join(sshArgs(r), "\x00")
	l.mu.Lock()
	defer l.mu.Unlock()
	if m := l.masters[key]; m != nil && !m.over() {
		return m
	}
	if l.masters == nil {
		l.masters = map[string]*master{}
	}
	m := &master{settled: make(chan struct{})}
	l.masters[key] = m
	go func() {
		defer close(m.settled)
		m.err = m.connect(pool, r)
	}()
	return m
}

// over is always true for another plugin's master, whose end cannot be seen from here.
func (m *master) over() bool { return closed(m.settled) && (m.tree == nil || closed(m.tree.Exited)) }

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (m *master) connect(pool *proctree.Pool, r *sdk.Remote) error {
	path := socketPath(r)
	m.socket = strings.ReplaceAll(path, "%", "%%")
	owner := flock.New(path + ".lock")
	for { // the owner gives up within startTimeout, and its lock dies with it
		if owned, err := owner.TryLock(); err != nil {
			return err
		} else if owned {
			break
		} else if _, err := os.Stat(path); err == nil {
			return nil
		}
		time.Sleep(5 * time.Millisecond)
	}
	leave := func() { _, _ = os.Remove(path), owner.Unlock() }
	_ = os.Remove(path) // a killed master's
	c, err := startClient(context.Background(), pool, r, sshArgs(r, "-N", "-oControlMaster=yes", "-S", m.socket))
	if err != nil {
		leave()
		return err
	}
	m.tree = c.tree
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		go func() { _, _ = io.Copy(&c.said, c.stderr); close(c.saidAll) }()
		<-c.tree.Exited
		leave()
		c.close()
	}()
	for deadline := time.Now().Add(startTimeout); !closed(ended); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			c.kill()
		}
	}
	return c.explain(r)
}

// socketPath lies in the host's folder for its plugins' sockets, which is private and has a short path.
func socketPath(r *sdk.Remote) string {
	dir := os.Getenv(plugin.EnvUnixSocketDir)
	if info, err := os.Stat(filepath.Dir(dir)); err == nil && info.Mode().Perm() == 0o700 {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, fmt.Sprintf("ssh-%.6x", sha256.Sum256([]byte(strings.Join(sshArgs(r), "\x00")))))
}

// findProgram searches the user's PATH, which the plugin's own may be poorer than.
func findProgram(name string, env []string) (string, error) {
	for _, entry := range env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok && filepath.Base(name) == name {
			for _, dir := range filepath.SplitList(list) {
				if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
					return path, nil
				}
			}
		}
	}
	return exec.LookPath(name)
}

// explain says why a client that has been closed gave no shell.
func (c *client) explain(r *sdk.Remote) error {
	said := cmp.Or(c.said.String(), fmt.Sprintf("no answer from bash (exit code %d)", c.tree.Code))
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(said, text) })
	}
	login := "ssh"
	for _, word := range slices.Concat(r.SshArgs, []string{r.Ssh}) {
		if strings.ContainsAny(word, " \t'\"\\$&;|<>()*?") {
			word = Quote(word)
		}
		login += " " + word
	}
	var mend string
	switch {
	case has("bash") && has("not found", "No such file", "Unknown command"):
		mend = "Remote sessions need bash there; install it"
	case r.Ssh == "" && has("bash: cannot execute binary file"):
		mend = "Take the shell off the end of command in sidecar.toml; sidecar appends bash"
	case c.said.String() == "" && c.tree.Code == 0:
		mend = "Its stdin must reach bash: give docker or kubectl -i, and ssh no -n, in sidecar.toml"
	case r.Ssh != "" && has("Host key verification failed"):
		mend = "Run `" + login + "` once in a terminal and check its host key; sidecar never accepts one"
	case r.Ssh != "" && has("Permission denied", "Too many authentication failures"):
		mend = "Make `" + login + "` work without a prompt, for example with ssh-add; sidecar never asks for a password"
	case r.Ssh != "" && has("Bad configuration", "bad configuration", "config file", "usage: ssh", "Bad port"):
		mend = "Mend your ssh config, or ssh_args in sidecar.toml"
	default:
		return fmt.Errorf("%w: cannot reach %s: %s. Check that it is up, and [remotes.%s] in sidecar.toml", proctree.ErrTryAgain, r.Name, strings.TrimSuffix(said, "."), r.Name)
	}
	return fmt.Errorf("cannot use %s: %s. %s", r.Name, strings.TrimSuffix(said, "."), mend)
}
