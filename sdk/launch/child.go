package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	// stopGrace is how long a plugin has to exit after its stdin has closed.
	stopGrace = 3 * time.Second
	// drainGrace lets what a plugin sent last be read after it has exited.
	drainGrace = 200 * time.Millisecond
)

// child is the runner that go-plugin drives. Unlike the default one, it gives
// the plugin a stdin of its own as a lifeline, notices an exit even while a
// grandchild keeps the output pipes open, and shows go-plugin nothing of the
// plugin's output but a handshake that has been checked.
type child struct {
	name, secret string
	cmd          *exec.Cmd
	kept         bool // cmd is a keeper
	socketDir    string
	speech       *speech
	firstLine    chan string

	stopping chan struct{}
	exited   chan struct{}
	exitErr  error // set before exited closes

	mu       sync.Mutex
	lifeline io.WriteCloser // nil until the process has started
	stopped  bool
	greeted  bool  // it printed a first line
	refusal  error // why that line was no handshake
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
	c.cmd.Stdout = c.speech.stream(func(line string) { c.firstLine <- line })
	c.cmd.Stderr, c.cmd.WaitDelay = c.speech.stream(nil), drainGrace
	ownProcessGroup(c.cmd)
	if err := c.cmd.Start(); err != nil {
		return err
	}
	c.lifeline = lifeline
	_, _ = io.WriteString(lifeline, c.secret+"\n") // a plugin that is gone fails the handshake
	go func() {
		c.exitErr = c.cmd.Wait()
		c.speech.flush()
		close(c.firstLine)
		close(c.exited)
	}()
	return nil
}

func (c *child) stop() {
	c.mu.Lock()
	if !c.stopped {
		c.stopped = true
		close(c.stopping)
	}
	lifeline := c.lifeline
	c.mu.Unlock()
	if lifeline == nil {
		return
	}
	_ = lifeline.Close()
	for {
		select {
		case <-c.exited:
			return
		case <-time.After(stopGrace):
			force(c.cmd.Process, c.kept)
		}
	}
}

// Stdout gives go-plugin the handshake, or nothing.
func (c *child) Stdout() io.ReadCloser {
	line, printed := <-c.firstLine
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.greeted = printed; printed {
		if c.refusal = checkHandshake(line); c.refusal != nil {
			line = ""
		}
	}
	return io.NopCloser(strings.NewReader(line))
}

func checkHandshake(line string) error {
	parts := strings.Split(line, "|")
	if len(parts) < 4 || parts[0] != "1" {
		return fmt.Errorf("it printed %q in place of its handshake, which must be the first line on stdout", brief(line))
	}
	if parts[1] != strconv.Itoa(pluginpb.Version) {
		return fmt.Errorf("%w: it speaks version %.20s, and this sidecar speaks version %d", ErrVersion, parts[1], pluginpb.Version)
	}
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return c.exitErr
}

func (c *child) Kill(context.Context) error {
	go c.stop()
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                  { return c.name }
func (*child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*child) Diagnose(context.Context) string { return "" }

func (*child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
