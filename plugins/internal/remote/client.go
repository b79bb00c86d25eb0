package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
)

// drainTime bounds the wait for the last words of a client that has ended.
const drainTime = 200 * time.Millisecond

// client is the local process that stands for a remote one, such as ssh.
type client struct {
	tree                  *proctree.Tree
	stdin, stdout, stderr *os.File
	said                  diagnostics
	saidAll               chan struct{} // its reader closes this at the end of the output
}

func startClient(ctx context.Context, pool *proctree.Pool, r *sdk.Remote, args []string) (*client, error) {
	env := []string{"SSH_ASKPASS_REQUIRE=never"}
	for _, entry := range r.LocalEnv {
		if !strings.HasPrefix(string(entry), "SSH_ASKPASS_REQUIRE=") {
			env = append(env, string(entry))
		}
	}
	path, err := findProgram(args[0], env)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %s was not found on this machine; install it or put it on PATH", r.Name, args[0])
	}
	c := &client{saidAll: make(chan struct{})}
	var theirs [3]*os.File
	var errs [3]error
	theirs[0], c.stdin, errs[0] = proctree.Pipe()
	c.stdout, theirs[1], errs[1] = proctree.Pipe()
	c.stderr, theirs[2], errs[2] = proctree.Pipe()
	defer closeFiles(theirs[:]...)
	if err = errors.Join(errs[:]...); err == nil {
		c.tree, err = pool.Start(ctx, proctree.Spec{Path: path, Args: args, Dir: string(os.PathSeparator), Env: env, Files: theirs})
	}
	if err != nil {
		closeFiles(c.stdin, c.stdout, c.stderr)
		return nil, err
	}
	return c, nil
}

func (c *client) kill() { c.tree.Stop(syscall.SIGKILL, 0) }

func (c *client) close() {
	_ = c.stdin.Close()
	c.kill()
	select {
	case <-c.saidAll:
	case <-time.After(drainTime):
	}
	closeFiles(c.stdout, c.stderr)
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless for nil, and the second time
	}
}

// diagnostics keeps the end of what a program says about itself.
type diagnostics struct {
	mu   sync.Mutex
	text []byte
}

func (d *diagnostics) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text = append(d.text, data...)
	d.text = d.text[max(0, len(d.text)-maxDiagnosticBytes):]
	return len(data), nil
}

func (d *diagnostics) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(d.text), "")), " ")
}
