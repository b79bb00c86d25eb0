package jobs

import (
	"context"

	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

func (t *Table) startTree(ctx context.Context, spec Spec) (*proctree.Tree, error) {
	if spec.Remote != nil {
		return t.links.Start(ctx, &t.pool, spec.Remote, spec.Spec)
	}
	return t.pool.Start(ctx, spec.Spec)
}

// Locate asks a machine about itself, over the connection that its jobs use.
func (t *Table) Locate(ctx context.Context, machine *sdk.Remote) *pluginpb.Place {
	return t.links.Locate(ctx, &t.pool, machine)
}
