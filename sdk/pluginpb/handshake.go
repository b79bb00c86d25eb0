// Package pluginpb is the wire contract between the host and a plugin process.
// Plugins written in Go use package sdk, which wraps it.
package pluginpb

//go:generate buf generate

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

const (
	// Version changes only when a plugin built for the old one would break.
	Version = 1
	// SecretHeader carries the launch's secret on every RPC. The plugin reads
	// the secret as the first line of its stdin.
	SecretHeader = "sidecar-secret"
	// MaxMessageBytes bounds one gRPC message in either direction.
	MaxMessageBytes = 32 << 20
	// WindowBytes is a fixed flow-control window, which spares gRPC the pings
	// with which it would estimate the bandwidth of a local socket.
	WindowBytes = 1 << 20
	// ServiceKey names the service in go-plugin's plugin set.
	ServiceKey = "plugin"
)

// Handshake is go-plugin's check that both sides mean the same protocol.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "SIDECAR_PLUGIN",
	MagicCookieValue: "1",
}

// Set binds the service to go-plugin. The host passes a nil server.
func Set(server PluginServer) plugin.PluginSet {
	return plugin.PluginSet{ServiceKey: &binding{server: server}}
}

type binding struct {
	plugin.NetRPCUnsupportedPlugin
	server PluginServer
}

func (b *binding) GRPCServer(_ *plugin.GRPCBroker, s *grpc.Server) error {
	RegisterPluginServer(s, b.server)
	return nil
}

func (*binding) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, c *grpc.ClientConn) (any, error) {
	return NewPluginClient(c), nil
}
