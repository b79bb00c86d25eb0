package session

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/sdk"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// These tools need the session itself, so the host serves them. They take the same pipeline as any other.
const (
	clarifyToolset    = "clarify"
	delegationToolset = "delegation"
)

var hostDeclarations = sync.OnceValue(func() []*pluginpb.Tool {
	return []*pluginpb.Tool{declare[clarifyArgs]("clarify", clarifyDescription), declare[delegateArgs]("delegate_task", delegateDescription)}
})

// declare derives a schema as a plugin would. A hostBackend does the running.
func declare[A any](name, description string) *pluginpb.Tool {
	var p sdk.Plugin
	sdk.Add(&p, sdk.Tool[A]{Name: name, Description: description, Run: func(context.Context, *sdk.Call, A) (any, error) { return nil, errors.ErrUnsupported }})
	return p.Manifest().Tools[0]
}

func (s *Session) hostTools() tool.Set {
	declared := hostDeclarations()
	return tool.Set{
		{Tool: declared[0], Toolset: clarifyToolset, Harmless: true, Backend: hostBackend[clarifyArgs](s.clarify)},
		{Tool: declared[1], Toolset: delegationToolset, Harmless: true, Backend: hostBackend[delegateArgs](s.delegate)},
	}
}

// hostBackend serves a tool in this process.
type hostBackend[A any] func(context.Context, A) (any, error)

func (run hostBackend[A]) Run(ctx context.Context, call *pluginpb.Call, _ launch.Handler) (*pluginpb.Result, error) {
	var args A
	if err := json.Unmarshal([]byte(call.ArgsJson), &args); err != nil {
		return nil, err
	}
	value, err := run(ctx, args)
	if err != nil {
		return nil, err
	}
	return &pluginpb.Result{Json: tool.Encode(value), Interrupted: ctx.Err() != nil}, nil
}

func (hostBackend[A]) Describe(context.Context, *pluginpb.Call) (*pluginpb.Description, error) {
	return nil, errors.ErrUnsupported
}

func (hostBackend[A]) Preview(context.Context, *pluginpb.Call) (string, error) {
	return "", errors.ErrUnsupported
}
