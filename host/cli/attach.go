package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/sdk/client"
)

const (
	attachTimeout = 30 * time.Second
	maxRetryPause = 500 * time.Millisecond
)

// withHost runs a command against the home's host, which it starts if there is none.
func (p *Program) withHost(command func(home.Home, *client.Client) error) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	c, err := attach(h)
	if err != nil {
		return err
	}
	defer c.Close()
	if host := c.Identity; host.Version != p.Version {
		fmt.Fprintf(os.Stderr, "sidecar: this is version %s, but the running host (pid %d) is version %s; stop that process to use this one\n",
			p.Version, host.PID, console.Escape(host.Version))
	}
	err = command(h, c)
	if errors.Is(err, client.ErrClosed) {
		return fmt.Errorf("lost the host (pid %d): it stopped or crashed, and %s may say why; `sidecar --continue` returns to the session",
			c.Identity.PID, h.Log())
	}
	return err
}

func attach(h home.Home) (*client.Client, error) {
	ctx, cancel := context.WithTimeout(context.Background(), attachTimeout)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, maxRetryPause) {
		c, err := client.Attach(ctx, string(h))
		if errors.Is(err, client.ErrNoHost) {
			if err = startHost(ctx, h); err == nil {
				c, err = client.Attach(ctx, string(h))
			}
		}
		if !isPassing(err) {
			return c, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, fmt.Errorf("could not attach to a host on %s within %s: %w; see %s", h, attachTimeout, err, h.Log())
		}
	}
}

// isPassing recognises a host that is on its way in, or on its way out.
func isPassing(err error) bool {
	for _, passing := range []error{home.ErrLocked, client.ErrDraining, client.ErrNoHost, client.ErrClosed} {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

// startHost starts a host that outlives this command, and waits until it is ready.
func startHost(ctx context.Context, h home.Home) error {
	var complaints bytes.Buffer
	host := self.Command("serve", "--exit-when-idle")
	self.Detach(host)
	host.Stderr = &complaints
	host.Env = append(os.Environ(), "SIDECAR_HOME="+string(h))
	stdout, err := host.StdoutPipe()
	if err == nil {
		err = host.Start()
	}
	if err != nil {
		return fmt.Errorf("starting the host: %w", err)
	}
	keep := context.AfterFunc(ctx, func() { _ = host.Process.Kill() })
	_, err = bufio.NewReader(stdout).ReadString('\n')
	if keep() && err == nil {
		go func() { _ = host.Wait() }()
		return nil
	}

	exit := host.Wait()
	// Log lines may come before the message.
	_, message, found := strings.Cut("\n"+strings.TrimSpace(complaints.String()), "\nsidecar: ")
	switch {
	case !found:
		return fmt.Errorf("the host did not start (%v); see %s\n%s", exit, h.Log(), bytes.TrimSpace(complaints.Bytes()))
	case strings.Contains(message, home.ErrLocked.Error()):
		return home.ErrLocked
	}
	return errors.New(message)
}
