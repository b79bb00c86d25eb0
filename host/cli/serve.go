package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/gateway"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/secret"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// starterPatience lets the command that started a host find it. Once used, the
	// host leaves at once, so that a script's next line gets the settings of its own time.
	starterPatience = time.Second
	// lockPatience lets a host that is on its way out finish.
	lockPatience = time.Second
)

type serveCommand struct {
	Listen        string `placeholder:"ADDRESS" help:"Where to listen, in place of server.listen. Port 0 picks a free one."`
	Config        string `placeholder:"FILE" help:"Read the settings from this file, in place of the home's sidecar.toml."`
	Settings      string `placeholder:"JSON" help:"Settings in sidecar.toml's shape, laid over the file's."`
	APIVersion    int    `name:"api-version" placeholder:"N" help:"Refuse to start unless this is the version of the protocol that the host speaks."`
	ExitWithStdin bool   `help:"Stop when stdin closes, as it does when the parent app dies."`
	ExitWhenIdle  bool   `hidden:"" help:"Stop when no client, turn or job is left."`
}

func (c serveCommand) Run(p *Program) error {
	// A parent that has stopped reading the log must not end the host, nor a hangup under nohup.
	// They are caught rather than ignored, which commands would inherit.
	stopping, harmless := []os.Signal{os.Interrupt, syscall.SIGTERM}, []os.Signal{syscall.SIGPIPE}
	if signal.Ignored(syscall.SIGHUP) {
		harmless = append(harmless, syscall.SIGHUP)
	} else {
		stopping = append(stopping, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), harmless...)
	stopped, stop := signal.NotifyContext(context.Background(), stopping...)
	defer stop()

	if c.APIVersion != 0 && c.APIVersion != wire.APIVersion {
		return fmt.Errorf("the app speaks API version %d, and sidecar %s speaks version %d; use an SDK and a binary of the same release", c.APIVersion, p.Version, wire.APIVersion)
	}
	host, err := c.loadHost(p)
	if err != nil {
		return err
	}
	unlock, err := c.lock(host.Home)
	if err != nil {
		return err
	}
	defer unlock()
	token := cmp.Or(host.Env.Get(session.TokenVariable), gateway.NewCredential())
	host.Secrets.Add(token)
	if host.Log, err = c.openLog(host); err != nil {
		return err
	}
	address, err := c.listen(host)
	if err != nil {
		return err
	}
	sockets, err := host.Home.OpenSockets()
	if err != nil {
		return err
	}
	defer sockets.Close()
	host.SocketDir = sockets.Dir
	sessions, err := session.Open(host)
	if err != nil {
		return err
	}
	doors := &gateway.Gateway{Sessions: sessions, Token: token, Version: p.Version, Log: host.Log.Named("gateway")}
	defer doors.Close() // after the sessions, so that viewers hear how their turns ended
	defer sessions.Close()

	doors.Start(address, sockets.Control)
	ready := wire.ReadyLine{URL: address.Local, PublicURL: address.Public, Token: token, PID: os.Getpid(), Version: p.Version}
	if err := json.NewEncoder(os.Stdout).Encode(ready); err != nil {
		return fmt.Errorf("printing the ready line: %w", err)
	}
	host.Log.Info("ready", "url", cmp.Or(address.Public, address.Local), "home", string(host.Home), "version", p.Version)
	c.wait(stopped, sessions)
	host.Log.Info("stopping")
	return nil
}

func (c serveCommand) loadHost(p *Program) (host session.Host, err error) {
	host = session.Host{Secrets: &secret.Set{}, Builtins: p.Plugins}
	if host.Home, err = home.Open(); err != nil {
		return host, err
	}
	settings := cmp.Or(c.Config, host.Home.Settings())
	host.LoadConfig = func() (*config.Config, error) {
		loaded, err := config.Load(p.Defaults, settings, c.Config != "")
		if err == nil && c.Settings != "" {
			err = loaded.Overlay(c.Settings)
		}
		return loaded, err
	}
	if host.Config, err = host.LoadConfig(); err != nil {
		return host, err
	}
	host.Env, err = config.LoadEnv(host.Home.EnvFile())
	return host, err
}

// lock does not wait in a host that a command started: that command attaches to the winner.
func (c serveCommand) lock(h home.Home) (unlock func(), err error) {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(5 * time.Millisecond) {
		unlock, err = h.Lock()
		if !errors.Is(err, home.ErrLocked) || c.ExitWhenIdle || time.Now().After(deadline) {
			return unlock, err
		}
	}
}

func (c serveCommand) wait(stopped context.Context, sessions *session.Manager) {
	stopped, stop := context.WithCancel(stopped)
	defer stop()
	if c.ExitWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
	}
	if c.ExitWhenIdle {
		sessions.DrainWhenIdle(stopped, starterPatience)
		return
	}
	<-stopped.Done()
}
