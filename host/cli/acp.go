package cli

import (
	"os"

	"github.com/sidecar/sidecar/host/cli/editor"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type acpCommand struct {
	Local bool `help:"Run new sessions' turns on this machine, although [relay] is set."`
}

// Run attaches only for a request, so that a host which cannot start is an error that the editor shows.
func (cmd acpCommand) Run(p *Program) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	return editor.Serve(os.Stdin, os.Stdout, editor.Host{
		Version: p.Version, Log: h.Log(),
		Attach: func() (*client.Client, error) { return attach(h) },
		NewSession: func() wire.CreateParams {
			create := p.newSession(h, "acp")
			create.Local = cmd.Local
			return create
		},
	})
}
