package session

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/supervisor"
	"github.com/sidecar/sidecar/host/tool"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/launch"
	"github.com/sidecar/sidecar/sdk/pluginpb"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	appToolset        = "app"
	maxAppTools       = 128
	maxTemplateBytes  = 1024
	defaultAppTimeout = 60
	maxAppTimeout     = 3600
)

// ToolServer is a client that serves in-app tools.
type ToolServer interface {
	// Invoke sends the call once. If ctx ends first, it tells the client and returns the cause.
	Invoke(context.Context, wire.InvokeParams) (wire.InvokeResult, error)
}

// app is a session's in-app tools. They stay on offer while nobody serves them,
// so that the model's prompt does not change with every disconnect.
type app struct {
	declared []wire.AppTool
	tools    tool.Set
}

// newApp takes a nil server for tools that were loaded from the store.
func newApp(declared []wire.AppTool, server ToolServer) *app {
	a := &app{declared: declared}
	for _, each := range declared {
		a.tools = append(a.tools, &tool.Tool{
			Tool:    &pluginpb.Tool{Name: each.Name, Description: each.Description, SchemaJson: string(each.InputSchema), Describes: true},
			Toolset: appToolset, Backend: appBackend{each, server},
			Trusted: true, // whoever registers it could also answer every request
		})
	}
	return a
}

func (m *Manager) checkAppTools(declared []wire.AppTool) error {
	if len(declared) == 0 {
		return nil
	} else if len(declared) > maxAppTools {
		return wire.Invalid("tools", "more than %d; offer fewer", maxAppTools)
	}
	taken := m.plugins.Tools().Names()
	for _, own := range hostDeclarations() {
		taken = append(taken, own.Name)
	}
	for i, t := range newApp(declared, nil).tools {
		err := supervisor.CheckTool(t.Tool)
		switch each := declared[i]; {
		case err != nil:
		case slices.Contains(taken, t.Name):
			err = errors.New("is the name of another tool")
		case len(each.Target)+len(each.Summary) > maxTemplateBytes:
			err = fmt.Errorf("has a target and summary of more than %d bytes", maxTemplateBytes)
		case each.Effect != "" && !slices.Contains(wire.FieldOf[wire.AppTool]("effect").Enum, each.Effect):
			err = errors.New("needs an effect of read, write or destroy")
		case each.TimeoutSeconds < 0 || each.TimeoutSeconds > maxAppTimeout:
			err = fmt.Errorf("needs a timeout_s from 0 to %d", maxAppTimeout)
		}
		if err != nil {
			return wire.Invalid("tools", "%.64q %v", t.Name, err)
		}
		taken = append(taken, t.Name)
	}
	return nil
}

// serveTools replaces the session's in-app tools, and who serves them.
func (s *Session) serveTools(declared []wire.AppTool, server ToolServer) error {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if hashOf(declared) != hashOf(s.app.Load().declared) {
		options, c := s.options, s.change()
		options.AppTools = declared
		c.write(func(tx *store.Tx) error { return tx.SaveOptions(s.ID, options) })
		if err := s.commit(c); err != nil {
			return err
		}
	}
	s.app.Store(newApp(declared, server))
	return nil
}

// withAppTools adds the in-app tools, which keep their names against a plugin that comes later.
func (s *Session) withAppTools(tools tool.Set) tool.Set {
	own := s.root().app.Load().tools
	if len(own) == 0 || s.task != nil && !slices.Contains(s.options.Toolsets, appToolset) {
		return tools
	}
	return append(slices.DeleteFunc(slices.Clone(tools), func(t *tool.Tool) bool { return own.Find(t.Name) != nil }), own...)
}

type appBackend struct {
	declared wire.AppTool
	server   ToolServer
}

// ErrAppGone is what a ToolServer returns when its client had gone before the call.
var ErrAppGone = errors.New("the app that serves this tool is not connected, so nothing was run; it has to resume the session with its tools")

func (b appBackend) Run(ctx context.Context, call *pluginpb.Call, _ launch.Handler) (*pluginpb.Result, error) {
	if b.server == nil {
		return nil, ErrAppGone
	}
	timeout := time.Duration(cmp.Or(b.declared.TimeoutSeconds, defaultAppTimeout) * float64(time.Second))
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the app did not answer within %v; the call may have had effects, and was not repeated", timeout))
	defer cancel()
	reply, err := b.server.Invoke(ctx, wire.InvokeParams{
		SessionRef: wire.SessionRef{SessionID: call.SessionId}, ToolID: call.Id, Name: call.Tool, Args: json.RawMessage(call.ArgsJson),
	})
	if err != nil {
		return nil, err
	}
	result := &pluginpb.Result{}
	if json.Unmarshal(reply.Value, &result.Text) != nil {
		result.Json = string(reply.Value)
	}
	for _, image := range reply.Images {
		data, err := base64.StdEncoding.DecodeString(image.Data)
		if err != nil || !slices.Contains(transcript.ImageTypes, image.MIME) {
			return nil, errors.New("the call ran, but the app's picture is not base64 of a PNG, JPEG, GIF or WebP")
		}
		result.Images = append(result.Images, &pluginpb.Image{Mime: image.MIME, Data: data})
	}
	return result, nil
}

// Describe needs no round trip, so a card never waits for the app that is to show it.
func (b appBackend) Describe(_ context.Context, call *pluginpb.Call) (*pluginpb.Description, error) {
	var args map[string]json.RawMessage
	if err := json.Unmarshal([]byte(call.ArgsJson), &args); err != nil {
		return nil, err
	}
	var pairs []string
	for name, raw := range args {
		text := string(raw) // unless it is a string
		_ = json.Unmarshal(raw, &text)
		pairs = append(pairs, "{"+name+"}", text)
	}
	fill := strings.NewReplacer(pairs...).Replace
	description := &pluginpb.Description{Summary: fill(b.declared.Summary)}
	accesses := map[string]pluginpb.Access{"read": pluginpb.Access_ACCESS_READS, "write": pluginpb.Access_ACCESS_WRITES, "destroy": pluginpb.Access_ACCESS_DESTROYS}
	if access, declared := accesses[b.declared.Effect]; declared {
		description.Claims = []*pluginpb.Claim{{Access: access, Target: fill(b.declared.Target)}}
	}
	return description, nil
}

func (appBackend) Preview(context.Context, *pluginpb.Call) (string, error) {
	return "", errors.ErrUnsupported
}
