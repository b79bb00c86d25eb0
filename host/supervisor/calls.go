package supervisor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// questionTimeout bounds every RPC that is not the work itself.
const questionTimeout = 10 * time.Second

// Run invokes one of the plugin's tools.
func (p *Plugin) Run(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error) {
	return p.exchange(ctx, call, h, (*launch.Process).Run)
}

// Wrap passes a call through the plugin's middleware.
func (p *Plugin) Wrap(ctx context.Context, call *pluginpb.Call, h launch.Handler) (*pluginpb.Result, error) {
	return p.exchange(ctx, call, h, (*launch.Process).RunMiddleware)
}

type exchange func(*launch.Process, context.Context, *pluginpb.Call, launch.Handler) (*pluginpb.Result, error)

func (p *Plugin) exchange(ctx context.Context, call *pluginpb.Call, h launch.Handler, run exchange) (*pluginpb.Result, error) {
	current, err := p.start(ctx)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w: %w", launch.ErrNotSent, ctx.Err())
	}
	result, err := run(current.process, ctx, p.withSettings(call), h)
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, launch.ErrNotSent), errors.Is(err, launch.ErrCancelIgnored):
		p.retire(current)
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	case status.Code(err) == codes.Unavailable, status.Code(err) == codes.Canceled:
		p.retire(current)
		return nil, fmt.Errorf("the %s plugin stopped during the call, which may have had effects and was not repeated", p.Name)
	default:
		return nil, fmt.Errorf("the %s plugin failed: %s", p.Name, status.Convert(err).Message())
	}
}

func (p *Plugin) Describe(ctx context.Context, call *pluginpb.Call) (*pluginpb.Description, error) {
	return ask(ctx, p, func(ctx context.Context, client pluginpb.PluginClient) (*pluginpb.Description, error) {
		return client.Describe(ctx, p.withSettings(call))
	})
}

func (p *Plugin) Preview(ctx context.Context, call *pluginpb.Call) (string, error) {
	diff, err := ask(ctx, p, func(ctx context.Context, client pluginpb.PluginClient) (*pluginpb.Diff, error) {
		return client.Preview(ctx, p.withSettings(call))
	})
	return diff.GetUnified(), err
}

// Hook shows a call to the plugin before it is judged.
func (p *Plugin) Hook(ctx context.Context, call *pluginpb.Call) (*pluginpb.HookReply, error) {
	return ask(ctx, p, func(ctx context.Context, client pluginpb.PluginClient) (*pluginpb.HookReply, error) {
		return client.Hook(ctx, p.withSettings(call))
	})
}

// ask makes a short RPC that changes nothing.
func ask[R any](ctx context.Context, p *Plugin, rpc func(context.Context, pluginpb.PluginClient) (R, error)) (reply R, err error) {
	current, err := p.start(ctx)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	if reply, err = rpc(ctx, current.process); err != nil {
		return reply, fmt.Errorf("the %s plugin: %s", p.Name, status.Convert(err).Message())
	}
	return reply, nil
}

func (p *Plugin) withSettings(call *pluginpb.Call) *pluginpb.Call {
	if p.settings == "" {
		return call
	}
	call = proto.CloneOf(call)
	call.SettingsJson = p.settings
	return call
}
