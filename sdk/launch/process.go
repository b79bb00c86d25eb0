// Package launch is the host's side of the plugin protocol: it starts a plugin
// process and drives its calls. The host and the test harness share it, so a
// plugin that passes its tests has met the real thing.
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// HandshakeTimeout is how long a plugin may take to say where it listens.
const HandshakeTimeout = 10 * time.Second

// ErrVersion means that the plugin speaks another version of the protocol.
var ErrVersion = errors.New("the plugin protocols differ")

var errNoHandshake = fmt.Errorf("it did not complete its handshake within %s", HandshakeTimeout)

// Process is a running plugin.
type Process struct {
	pluginpb.PluginClient
	child  *child
	client *plugin.Client
}

// Start runs cmd as a plugin, with exactly cmd.Env and go-plugin's own
// variables. Its socket gets a private folder under socketParent. Ending ctx
// abandons the handshake, but does not stop a plugin that has started.
func Start(ctx context.Context, name string, cmd *exec.Cmd, socketParent string, log hclog.Logger) (*Process, error) {
	return start(ctx, name, cmd, false, socketParent, log)
}

// StartKept is [Start] for a cmd that is a keeper around the plugin.
func StartKept(ctx context.Context, name string, cmd *exec.Cmd, socketParent string, log hclog.Logger) (*Process, error) {
	return start(ctx, name, cmd, true, socketParent, log)
}

func start(ctx context.Context, name string, cmd *exec.Cmd, kept bool, socketParent string, log hclog.Logger) (*Process, error) {
	secret := rand.Text()
	child := &child{
		name: name, cmd: cmd, kept: kept, secret: secret, speech: newSpeech(log.Named(name)),
		firstLine: make(chan string, 1), stopping: make(chan struct{}), exited: make(chan struct{}),
	}
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  pluginpb.Handshake,
		Plugins:          pluginpb.Set(nil),
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		AutoMTLS:         runtime.GOOS == "windows", // there the socket is loopback TCP
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       child.speech.stream(nil),
		SyncStderr:       child.speech.stream(nil),
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketDir string) (runner.Runner, error) {
			cmd.Env = append(cmd.Env, spec.Env...)
			child.socketDir = socketDir
			return child, nil
		},
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithPerRPCCredentials(secretHeader(secret)),
			grpc.WithStaticStreamWindowSize(pluginpb.WindowBytes),
			grpc.WithStaticConnWindowSize(pluginpb.WindowBytes),
		},
	})
	ctx, cancel := context.WithTimeoutCause(ctx, HandshakeTimeout, errNoHandshake)
	defer cancel()
	defer context.AfterFunc(ctx, child.stop)()

	process := &Process{child: child, client: client}
	connection, err := client.Client()
	if err == nil {
		var service any
		if service, err = connection.Dispense(pluginpb.ServiceKey); err == nil {
			process.PluginClient = service.(pluginpb.PluginClient)
			return process, nil
		}
	}
	cause := context.Cause(ctx)
	process.Stop()
	child.mu.Lock()
	defer child.mu.Unlock()
	switch {
	case child.refusal != nil:
		err = child.refusal
	case cause != nil:
		err = cause
	case child.lifeline != nil && !child.greeted:
		return nil, fmt.Errorf("it ended before its handshake (%s)", process.Ending())
	}
	if said := child.speech.lastWords(); said != "" {
		err = fmt.Errorf("%w; it said: %s", err, said)
	}
	return nil, err
}

// PID is the id of the process that was started.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Exited is closed once the process has ended, for whatever reason.
func (p *Process) Exited() <-chan struct{} { return p.child.exited }

// Stopping is closed once the process has been told to end.
func (p *Process) Stopping() <-chan struct{} { return p.child.stopping }

// Ending waits for the exit, and gives its status and what the plugin printed last.
func (p *Process) Ending() string {
	<-p.child.exited
	ending := p.child.cmd.ProcessState.String()
	if said := p.child.speech.lastWords(); said != "" {
		ending += "; it said: " + said
	}
	return ending
}

// Stop ends the process and waits for it. It is safe to call again.
func (p *Process) Stop() {
	p.child.stop()
	p.client.Kill()
}

type secretHeader string

func (s secretHeader) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{pluginpb.SecretHeader: string(s)}, nil
}

func (secretHeader) RequireTransportSecurity() bool { return false }
