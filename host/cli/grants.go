package cli

import (
	"context"
	"fmt"

	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type grantsCommand struct {
	List   grantsList   `cmd:"" default:"withargs" help:"List the grants. This is the default."`
	Revoke grantsRevoke `cmd:"" help:"Take grants back."`
}

type grantsList struct {
	JSON bool `help:"Print one JSON object a line."`
}

func (cmd grantsList) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		list, err := client.Call(context.Background(), c, wire.GrantsList, wire.GrantsParams{})
		if err != nil {
			return err
		}
		return printList(list.Grants, cmd.JSON, "Nothing has been granted.", []string{"ID", "SCOPE", "SINCE", "ALLOWS"},
			func(grant wire.Grant) []string { return []string{grant.ID, grant.Scope, clock(grant.Time), grant.Text} })
	})
}

type grantsRevoke struct {
	IDs []string `arg:"" name:"id" help:"As shown by sidecar grants."`
}

func (cmd grantsRevoke) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		for _, id := range cmd.IDs {
			result, err := client.Call(context.Background(), c, wire.GrantsRevoke, wire.RevokeParams{ID: id})
			if err != nil {
				return err
			}
			if !result.Revoked {
				return fmt.Errorf("there is no grant %q; `sidecar grants` lists them", id)
			}
			fmt.Println("Revoked", id)
		}
		return nil
	})
}
