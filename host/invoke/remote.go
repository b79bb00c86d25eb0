package invoke

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

// remoteToolsets are the built-in plugins that act on a session's remote machine.
var remoteToolsets = []string{"terminal", "files", "codeexec"}

// Remote is the other machine that a session works on.
type Remote struct {
	Link *pluginpb.Remote
	// Locate returns the session's scope there, and may have to connect for it.
	// An error that wraps launch.ErrNotSent may pass.
	Locate func(context.Context) (policy.Scope, error)
	// Local is the scope of the tools that stay on this machine.
	Local policy.Scope
}

// place gives a call of a remote session the scope of the machine that it runs
// on. If that cannot be known, the call has its result.
func (b *batch) place(ctx context.Context, c *call, setting Setting) Setting {
	remote := setting.Remote
	if !c.tool.Builtin || !slices.Contains(remoteToolsets, c.tool.Toolset) {
		setting.Scope, setting.Remote = remote.Local, nil
		return setting
	}
	deadline := time.Now().Add(retryWindow)
	for backoff := firstBackoff; setting.Scope.Project == ""; backoff *= 2 {
		scope, err := remote.Locate(ctx)
		switch {
		case ctx.Err() != nil:
			c.interrupt()
			return setting
		case err == nil:
			setting.Scope = scope
		case !errors.Is(err, launch.ErrNotSent) || time.Now().Add(backoff).After(deadline):
			c.result, c.record.Outcome = c.failure(fmt.Errorf("the call did not start: %w", err)), wire.CallFailed
			return setting
		default:
			b.backOff(ctx, c, err, backoff)
		}
	}
	return setting
}

// where is the call's directory, with its machine if that is another.
func (c *call) where() string {
	if c.setting.Remote == nil {
		return c.setting.Scope.Dir
	}
	return c.setting.Remote.Link.Name + ":" + c.setting.Scope.Dir
}

// toolMessage is the message for the tool itself. Hooks and middleware learn only the machine's name.
func (c *call) toolMessage() *pluginpb.Call {
	message := c.message()
	if c.setting.Remote != nil {
		message.Remote = c.setting.Remote.Link
	}
	return message
}
