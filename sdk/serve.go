package sdk

import (
	"bufio"
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Serve answers the host until the host stops or dies, and then exits the
// process. It owns stdin, whose end is how a plugin learns of either.
func (p *Plugin) Serve() {
	if !startedByHost() {
		fmt.Fprintf(os.Stderr, "%s is a sidecar plugin, which the host starts. Add it with: sidecar plugin add %s %s\n", p.Name, p.Name, os.Args[0])
		os.Exit(2)
	}
	// Logging to a dead host must not end the process before Stop has run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	lifeline := bufio.NewReader(os.Stdin)
	secret, err := lifeline.ReadString('\n')
	if err != nil {
		os.Exit(1)
	}
	if p.Start != nil {
		p.Start()
	}
	hostGone, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, lifeline)
	}()
	go func() {
		defer stop()
		plugin.Serve(&plugin.ServeConfig{
			HandshakeConfig: pluginpb.Handshake,
			Plugins:         pluginpb.Set(&server{plugin: p}),
			Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, JSONFormat: true}),
			GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
				return grpc.NewServer(append(options, serverOptions(strings.TrimSpace(secret))...)...)
			},
		})
	}()

	<-hostGone.Done()
	for _, state := range p.states {
		state.endAll()
	}
	if p.Stop != nil {
		p.Stop()
	}
	if dir := os.Getenv(plugin.EnvUnixSocketDir); dir != "" {
		_ = os.RemoveAll(dir) // a killed host cannot
	}
	os.Exit(0)
}

func startedByHost() bool {
	return os.Getenv(pluginpb.Handshake.MagicCookieKey) == pluginpb.Handshake.MagicCookieValue
}

// serverOptions makes the socket useless to anyone who lacks the launch's secret.
func serverOptions(secret string) []grpc.ServerOption {
	check := func(ctx context.Context) error {
		given := metadata.ValueFromIncomingContext(ctx, pluginpb.SecretHeader)
		if len(given) != 1 || subtle.ConstantTimeCompare([]byte(given[0]), []byte(secret)) != 1 {
			return status.Error(codes.Unauthenticated, "only the host that started this plugin may call it")
		}
		return nil
	}
	return []grpc.ServerOption{
		grpc.MaxRecvMsgSize(pluginpb.MaxMessageBytes),
		grpc.StaticStreamWindowSize(pluginpb.WindowBytes),
		grpc.StaticConnWindowSize(pluginpb.WindowBytes),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if err := check(ctx); err != nil {
				return nil, err
			}
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) error {
			if err := check(stream.Context()); err != nil {
				return err
			}
			return next(service, stream)
		}),
	}
}
