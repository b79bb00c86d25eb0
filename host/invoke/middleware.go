package invoke

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// continuation runs the rest of a call.
type continuation func(context.Context) *pluginpb.Result

var errContinuedTwice = errors.New("the continuation has already been used; a call runs once")

// runThroughMiddleware sets the call's result.
func (b *batch) runThroughMiddleware(ctx context.Context, c *call, permit *consent.Permit) {
	next := b.inSandbox(c, func(ctx context.Context) *pluginpb.Result { return b.runTool(ctx, c, permit) })
	plugins := b.Plugins.Middleware()
	for i := len(plugins) - 1; i >= 0; i-- {
		next = wrap(plugins[i], c, next)
	}
	c.result = next(ctx)
}

// wrap puts one plugin's middleware around next, which it can use once.
func wrap(plugin *supervisor.Plugin, c *call, next continuation) continuation {
	return func(ctx context.Context) *pluginpb.Result {
		var used atomic.Bool
		var inner *pluginpb.Result // Wrap returns only after proceed has
		proceed := func(ctx context.Context) (*pluginpb.Result, error) {
			if used.Swap(true) {
				return nil, errContinuedTwice
			}
			inner = next(ctx)
			return inner, nil
		}
		result, err := plugin.Wrap(ctx, c.message(), launch.Handler{Proceed: proceed})
		switch {
		case inner != nil && (err != nil || inner.Interrupted):
			return inner // what happened is not lost with the middleware
		case inner == nil && ctx.Err() != nil:
			return c.stoppedBeforeStart()
		case err != nil:
			return c.failure(err)
		}
		result.Interrupted = false
		return result
	}
}
