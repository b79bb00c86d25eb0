package cli

import (
	"bufio"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type webCommand struct {
	NoOpen bool `help:"Only print the link."`
}

func (w webCommand) Run(p *Program) error {
	cwd, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot use the current folder: %w; cd to one that exists", err)
	}
	return p.withHost(func(h home.Home, c *client.Client) error {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if err := w.offerLink(ctx, c, cwd); err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "The link works once, within two minutes. Enter makes another, and Ctrl-C ends this command.")
		console.FailBackgroundReads()
		go func() {
			for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
				if err := w.offerLink(ctx, c, cwd); err != nil {
					report(err)
					return
				}
			}
		}()
		// The open connection is what keeps the host up.
		for err == nil {
			_, err = c.Next(ctx)
		}
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("lost the host (pid %d): it stopped or crashed, and %s may say why; run `sidecar web` again", c.Identity.PID, h.Log())
	})
}

func (w webCommand) offerLink(ctx context.Context, c *client.Client, cwd string) error {
	link, err := client.Call(ctx, c, wire.WebLink, wire.None{})
	if err != nil {
		return err
	}
	address := link.URL + "&cwd=" + url.QueryEscape(cwd)
	if _, err := fmt.Println(address); err != nil || w.NoOpen {
		return err
	}
	go func() { // some openers last as long as the browser
		opener := browserCommand(address)
		self.Detach(opener) // Ctrl-C here must not close the browser
		if err := opener.Run(); err != nil {
			fmt.Fprintf(os.Stderr, "sidecar: could not open a browser (%v); open the link yourself\n", err)
		}
	}()
	return nil
}

func browserCommand(address string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", address)
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	}
	return exec.Command("xdg-open", address)
}
