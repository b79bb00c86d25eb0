package invoke

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/consent"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	firstBackoff = 100 * time.Millisecond
	// retryWindow is how long after the first attempt another may begin.
	retryWindow = 4 * time.Second
	// maxNestedCalls bounds the callbacks of one call.
	maxNestedCalls = 1000
)

// runTool spends the permit and reaches the tool. It tries again only while the
// call has certainly not started.
func (b *batch) runTool(ctx context.Context, c *call, permit *consent.Permit) *pluginpb.Result {
	if err := permit.Spend(c.subject()); err != nil {
		return c.failure(err)
	}
	live := b.liveOutput(c)
	defer live.close()
	handler := launch.Handler{Output: live.write, Callback: b.nested(c)}
	deadline := time.Now().Add(retryWindow)
	for backoff := firstBackoff; ctx.Err() == nil; backoff *= 2 {
		result, err := c.tool.Backend.Run(ctx, c.toolMessage(), handler)
		if result.GetNotStarted() {
			err = errors.New(result.Text)
		} else if !errors.Is(err, launch.ErrNotSent) {
			return c.ran(ctx, result, err)
		}
		if ctx.Err() != nil {
			break
		}
		if time.Now().Add(backoff).After(deadline) {
			return c.failure(fmt.Errorf("the call did not start: %w", err))
		}
		b.backOff(ctx, c, err, backoff)
	}
	return c.stoppedBeforeStart()
}

func (b *batch) backOff(ctx context.Context, c *call, err error, backoff time.Duration) {
	notice := fmt.Sprintf("%s could not start (%v); trying again in %v", c.Name, err, backoff)
	b.Session.Emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: b.Secrets.Mask(notice)})
	select {
	case <-time.After(backoff):
	case <-ctx.Done():
	}
}

// ran takes from a tool's reply only what the tool is entitled to say.
func (c *call) ran(ctx context.Context, result *pluginpb.Result, err error) *pluginpb.Result {
	stopped := ctx.Err() != nil
	if err != nil && stopped {
		return c.cutShort(map[string]any{"error": err.Error()})
	} else if err != nil {
		return c.failure(err)
	}
	if c.tool.Builtin {
		c.shell = result.Shell
	}
	result.Shell, result.Interrupted = nil, result.Interrupted && stopped
	return result
}

// nested serves a call's callbacks: inside its slot, one at a time, and each
// through the whole pipeline.
func (b *batch) nested(parent *call) func(context.Context, string, string) (*pluginpb.Result, error) {
	var turnstile sync.Mutex
	count := 0
	return func(ctx context.Context, name, args string) (*pluginpb.Result, error) {
		turnstile.Lock()
		defer turnstile.Unlock()
		if count++; count > maxNestedCalls {
			return nil, fmt.Errorf("one call may make at most %d others", maxNestedCalls)
		}
		c := &call{parent: parent, Call: transcript.Call{ID: fmt.Sprintf("%s.%d", parent.ID, count), Name: name, Arguments: args}}
		inner := &batch{Pipeline: b.Pipeline, ctx: ctx, calls: []*call{c}}
		if err := inner.run(); err != nil {
			return nil, err
		}
		return c.result, nil
	}
}
