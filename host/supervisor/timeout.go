package supervisor

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

var errTimeout = errors.New("the call's time is up")

// clock counts a call's own time. It stands still while the host works for the
// call, which may mean waiting for the user.
type clock struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration
	resumed time.Time
	pauses  int
}

// withTimeout ends the context when the call has used its time.
func withTimeout(ctx context.Context, limit time.Duration, h launch.Handler) (context.Context, launch.Handler, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &clock{left: limit, resumed: time.Now(), timer: time.AfterFunc(limit, func() { cancel(errTimeout) })}
	if callback := h.Callback; callback != nil {
		h.Callback = func(ctx context.Context, name, args string) (*pluginpb.Result, error) {
			c.pause()
			defer c.resume()
			return callback(ctx, name, args)
		}
	}
	if proceed := h.Proceed; proceed != nil {
		h.Proceed = func(ctx context.Context) (*pluginpb.Result, error) {
			c.pause()
			defer c.resume()
			return proceed(ctx)
		}
	}
	return ctx, h, func() {
		c.timer.Stop()
		cancel(nil)
	}
}

func (c *clock) pause() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.resumed)
	}
}

func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses--; c.pauses == 0 {
		c.resumed = time.Now()
		c.timer.Reset(c.left)
	}
}
