package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

const (
	// questionTimeout bounds every RPC that is not the work itself.
	questionTimeout = 10 * time.Second
	// pulseTimeout tells a plugin that is slow at one thing from one that is frozen.
	pulseTimeout = 2 * time.Second
)

// backend reaches one tool, as it was declared when its call was judged.
type backend struct {
	plugin *Plugin
	judged *declaration
	tool   *pluginpb.Tool
}

// start refuses a process that declares something other than what was judged.
func (b *backend) start(ctx context.Context) (*life, error) {
	l, err := b.plugin.start(ctx)
	if err != nil || l.declared == b.judged {
		return l, err
	}
	was, is, now := b.judged.manifest, l.declared.manifest, l.declared.tools.Find(b.tool.Name)
	if now == nil || !proto.Equal(now.Tool, b.tool) || was.HasHook != is.HasHook || was.HasMiddleware != is.HasMiddleware {
		return nil, fmt.Errorf("the %s plugin has changed since this call was judged, so it was not run; make the call again", b.plugin.Name)
	}
	return l, nil
}

func (b *backend) Run(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error) {
	l, err := b.start(ctx)
	if err != nil {
		return nil, err
	}
	return b.plugin.exchange(ctx, l, call, h, l.process.Run)
}

func (b *backend) Describe(ctx context.Context, call *pluginpb.Call) (*pluginpb.Description, error) {
	l, err := b.start(ctx)
	if err != nil {
		return nil, err
	}
	return ask(ctx, b.plugin, l, func(ctx context.Context) (*pluginpb.Description, error) {
		return l.process.Describe(ctx, b.plugin.tailor(call))
	})
}

func (b *backend) Preview(ctx context.Context, call *pluginpb.Call) (string, error) {
	l, err := b.start(ctx)
	if err != nil {
		return "", err
	}
	diff, err := ask(ctx, b.plugin, l, func(ctx context.Context) (*pluginpb.Diff, error) {
		return l.process.Preview(ctx, b.plugin.tailor(call))
	})
	return diff.GetUnified(), err
}

// Hook shows a call to the plugin before it is judged.
func (p *Plugin) Hook(ctx context.Context, call *pluginpb.Call) (*pluginpb.HookReply, error) {
	l, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	if !l.declared.manifest.HasHook {
		return &pluginpb.HookReply{}, nil
	}
	reply, err := ask(ctx, p, l, func(ctx context.Context) (*pluginpb.HookReply, error) { return l.process.Hook(ctx, p.tailor(call)) })
	if err == nil {
		p.succeeded()
	}
	return reply, err
}

// Wrap passes a call through the plugin's middleware.
func (p *Plugin) Wrap(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error) {
	l, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	if !l.declared.manifest.HasMiddleware {
		return h.Proceed(ctx)
	}
	return p.exchange(ctx, l, call, h, l.process.RunMiddleware)
}

type exchange func(context.Context, *pluginpb.Call, launch.Handler) (*pluginpb.Result, error)

func (p *Plugin) exchange(ctx context.Context, l *life, call *pluginpb.Call, h launch.Handler, run exchange) (*pluginpb.Result, error) {
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", launch.ErrNotSent, ctx.Err())
	}
	timeout := p.tuning.Load().timeout
	if timeout > 0 {
		var stop func()
		ctx, h, stop = withTimeout(ctx, timeout, h)
		defer stop()
	}
	result, err := run(ctx, p.tailor(call), h)
	if err == nil {
		p.succeeded()
	} else {
		err = p.explain(l, err)
	}
	if !errors.Is(context.Cause(ctx), errTimeout) || err == nil && !result.Interrupted && !result.Failed {
		return result, err
	}
	late := fmt.Sprintf("the call was stopped after %s, the timeout of the %s plugin in sidecar.toml; it may have had effects", timeout, p.Name)
	if err != nil {
		return nil, fmt.Errorf("%s (%v)", late, err)
	}
	return nil, fmt.Errorf("%s; so far: %s", late, result.Json+result.Text)
}

// explain words a call's failure, and retires a process that is of no more use.
func (p *Plugin) explain(l *life, err error) error {
	const noReplay = "the %s plugin stopped during the call, which may have had effects and was not repeated: %s"
	switch code := status.Code(err); {
	case errors.Is(err, launch.ErrNotSent):
		p.retire(l, p.crash(l))
		return fmt.Errorf("%s: %w", p.Name, err)
	case errors.Is(err, launch.ErrCancelIgnored):
		return fmt.Errorf("%s: %w, and was killed", p.Name, err)
	case p.life.Err() != nil:
		return fmt.Errorf(noReplay, p.Name, context.Cause(p.life))
	case code == codes.Unavailable, code == codes.Canceled:
		why := p.crash(l)
		p.retire(l, why)
		return fmt.Errorf(noReplay, p.Name, why.Text)
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the %s plugin ended the call without a result", p.Name)
	}
	return fmt.Errorf("the %s plugin failed: %s", p.Name, status.Convert(err).Message())
}

// ask makes a short RPC that changes nothing.
func ask[R any](ctx context.Context, p *Plugin, l *life, rpc func(context.Context) (R, error)) (reply R, err error) {
	bounded, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	switch reply, err = rpc(bounded); {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case bounded.Err() != nil || status.Code(err) == codes.DeadlineExceeded:
		p.checkPulse(l)
		return reply, fmt.Errorf("the %s plugin did not answer within %s", p.Name, questionTimeout)
	case status.Code(err) == codes.Unavailable:
		why := p.crash(l)
		p.retire(l, why)
		return reply, fmt.Errorf("the %s plugin: %w", p.Name, why)
	}
	return reply, fmt.Errorf("the %s plugin: %s", p.Name, status.Convert(err).Message())
}

// checkPulse retires a process that answers nothing at all.
func (p *Plugin) checkPulse(l *life) {
	ctx, cancel := context.WithTimeout(p.life, pulseTimeout)
	defer cancel()
	if _, err := l.process.ListJobs(ctx, &pluginpb.SessionRef{}); status.Code(err) == codes.DeadlineExceeded {
		p.retire(l, faultf(p.seeLogs(), "it froze, and was stopped"))
	}
}

// tailor gives a call the plugin's settings, and takes away what the plugin may not see.
func (p *Plugin) tailor(call *pluginpb.Call) *pluginpb.Call {
	settings := p.tuning.Load().settings
	if settings == "" && p.builtin() {
		return call
	}
	call = proto.CloneOf(call)
	call.SettingsJson = settings
	if !p.builtin() {
		call.Env = p.allowed(call.Env)
	}
	return call
}
