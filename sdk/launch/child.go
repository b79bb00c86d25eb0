package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// stopGrace is how long a plugin has to exit after its stdin has closed.
	stopGrace = 3 * time.Second
	// drainGrace lets a plugin's last log lines be read after it has exited.
	drainGrace     = 200 * time.Millisecond
	lastWordsBytes = 600
)

// child is the runner that go-plugin drives. Unlike the default one, it gives
// the plugin a stdin of its own as a lifeline, and notices an exit even while
// a grandchild keeps the output pipes open.
type child struct {
	name, secret   string
	cmd            *exec.Cmd
	socketDir      string
	stdout, stderr *io.PipeReader
	lastWords      tail

	exited  chan struct{}
	exitErr error // set before exited closes

	mu       sync.Mutex
	lifeline io.WriteCloser // nil until the process has started
	stopped  bool
}

func newChild(name string, cmd *exec.Cmd, secret string) *child {
	return &child{name: name, cmd: cmd, secret: secret, exited: make(chan struct{})}
}

func (c *child) Start(context.Context) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if err != nil {
			_ = os.Remove(c.socketDir)
		}
	}()
	if c.stopped {
		return errors.New("stopped before it started")
	}
	lifeline, err := c.cmd.StdinPipe()
	if err != nil {
		return err
	}
	var stdout, stderr *io.PipeWriter
	c.stdout, stdout = io.Pipe()
	c.stderr, stderr = io.Pipe()
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = stdout, stderr, drainGrace
	ownProcessGroup(c.cmd)
	if err := c.cmd.Start(); err != nil {
		return err
	}
	c.lifeline = lifeline
	_, _ = io.WriteString(lifeline, c.secret+"\n") // a plugin that is gone fails the handshake
	go func() {
		c.exitErr = c.cmd.Wait()
		_, _ = stdout.Close(), stderr.Close()
		close(c.exited)
	}()
	return nil
}

func (c *child) stop() {
	c.mu.Lock()
	c.stopped = true
	lifeline := c.lifeline
	c.mu.Unlock()
	if lifeline == nil {
		return
	}
	_ = lifeline.Close()
	select {
	case <-c.exited:
	case <-time.After(stopGrace):
		_ = c.cmd.Process.Kill()
		_, _ = c.stdout.Close(), c.stderr.Close()
		<-c.exited
	}
}

func (c *child) Wait(context.Context) error {
	_, _ = c.stdout.Close(), c.stderr.Close() // go-plugin has stopped reading
	<-c.exited
	return c.exitErr
}

func (c *child) Kill(context.Context) error {
	go c.stop() // go-plugin drains stdout only after Kill has returned
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                  { return c.name }
func (c *child) Stdout() io.ReadCloser         { return c.stdout }
func (c *child) Stderr() io.ReadCloser         { return c.stderr }
func (*child) Diagnose(context.Context) string { return "" }

func (*child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// tail keeps the end of a plugin's stderr, which usually says why it failed.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-lastWordsBytes):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}
