package sdk

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// server adapts a Plugin to the gRPC service.
type server struct {
	pluginpb.UnimplementedPluginServer
	plugin *Plugin
}

func (s *server) tool(name string) (*tool, error) {
	if t := s.plugin.find(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("plugin %s has no tool %q", s.plugin.Name, name)
}

func (s *server) GetManifest(context.Context, *pluginpb.Empty) (*pluginpb.Manifest, error) {
	return guarded(func() (*pluginpb.Manifest, error) { return s.plugin.Manifest(), nil })
}

func (s *server) Invoke(stream pluginpb.Plugin_InvokeServer) error {
	return serveExchange(stream, func(ctx context.Context, call *Call) (any, error) {
		t, err := s.tool(call.Tool)
		if err != nil {
			return nil, err
		}
		return t.run(ctx, call)
	})
}

func (s *server) Wrap(stream pluginpb.Plugin_WrapServer) error {
	return serveExchange(stream, func(ctx context.Context, call *Call) (any, error) {
		return s.plugin.Middleware(ctx, call, call.exchange.proceed)
	})
}

func (s *server) Describe(ctx context.Context, call *pluginpb.Call) (*Description, error) {
	t, err := s.tool(call.Tool)
	if err != nil {
		return nil, err
	}
	return guarded(func() (*Description, error) { return t.describe(ctx, newCall(call, nil)) })
}

func (s *server) Preview(ctx context.Context, call *pluginpb.Call) (*pluginpb.Diff, error) {
	t, err := s.tool(call.Tool)
	if err != nil {
		return nil, err
	}
	diff, err := guarded(func() (string, error) { return t.preview(ctx, newCall(call, nil)) })
	return &pluginpb.Diff{Unified: validText(diff)}, err
}

func (s *server) Hook(ctx context.Context, wire *pluginpb.Call) (*pluginpb.HookReply, error) {
	call := newCall(wire, nil)
	if _, err := guarded(func() (any, error) { return nil, s.plugin.Hook(ctx, call) }); err != nil {
		// An empty veto would let the call through.
		return &pluginpb.HookReply{Veto: cmp.Or(validText(err.Error()), "no reason was given")}, nil
	}
	return &pluginpb.HookReply{ArgsJson: string(call.Args)}, nil
}

func (s *server) EndSession(_ context.Context, session *pluginpb.SessionRef) (*pluginpb.Empty, error) {
	return guarded(func() (*pluginpb.Empty, error) {
		for _, state := range s.plugin.states {
			state.end(session.SessionId)
		}
		if s.plugin.EndSession != nil {
			s.plugin.EndSession(session.SessionId)
		}
		return &pluginpb.Empty{}, nil
	})
}

func (s *server) ListJobs(_ context.Context, session *pluginpb.SessionRef) (*pluginpb.JobList, error) {
	if s.plugin.Jobs == nil {
		return &pluginpb.JobList{}, nil
	}
	return guarded(func() (*pluginpb.JobList, error) {
		return &pluginpb.JobList{Jobs: s.plugin.Jobs(session.SessionId)}, nil
	})
}

func (s *server) WatchJobs(_ *pluginpb.Empty, stream pluginpb.Plugin_WatchJobsServer) error {
	for {
		select {
		case job := <-s.plugin.endedJobs():
			if err := stream.Send(job); err != nil {
				return err
			}
		case <-stream.Context().Done():
			return nil
		}
	}
}

func (s *server) Locate(ctx context.Context, machine *Remote) (*pluginpb.Place, error) {
	return guarded(func() (*pluginpb.Place, error) { return s.plugin.Locate(ctx, machine), nil })
}

// guarded keeps one call's panic from ending the others.
func guarded[R any](f func() (R, error)) (result R, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			logger.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the plugin panicked: %v", cause)
		}
	}()
	return f()
}

// maxResultBytes leaves room for the message around a result.
const maxResultBytes = pluginpb.MaxMessageBytes - 1024

func toResult(value any, err error) *Result {
	var result *Result
	if err == nil {
		switch value := value.(type) {
		case *Result:
			result = value
		case string:
			result = &Result{Text: value}
		default:
			result, err = JSON(value)
		}
	}
	if err != nil {
		result, _ = JSON(map[string]string{"error": err.Error()}) // strings always encode
		result.Failed = true
	}
	if result == nil {
		return &Result{}
	}
	result.Text, result.Json = validText(result.Text), validText(result.Json)
	if size := proto.Size(result); size > maxResultBytes {
		return toResult(nil, fmt.Errorf("the tool ran, but its result has %d bytes and the limit is %d", size, maxResultBytes))
	}
	return result
}

// validText is needed because protobuf refuses a string that is not UTF-8.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
