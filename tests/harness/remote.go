package harness

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

// Box is a remote machine called "box": a real sshd, behind a link that a test can cut.
type Box struct {
	// Home is its $HOME, and Project the folder ~/app in it.
	Home, Project string
	// Connections counts those that were let through.
	Connections atomic.Int32
	// Down hangs up on new connections. Silent drops all traffic, and every hang-up.
	Down, Silent atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

// AddBox configures the remote. Call it before Serve.
func (w *World) AddBox(sshArgs ...string) *Box {
	sshd := w.StartSSHD()
	b := &Box{Home: filepath.Join(w.root, "box")}
	b.Project = filepath.Join(b.Home, "app")
	Must(w.T, os.MkdirAll(b.Project, 0o755))
	settings := filepath.Join(w.root, "sshd", "config")
	w.Write(settings, "SetEnv HOME="+b.Home+" PLACE=box\nMaxSessions 3\n"+w.Read(settings)) // the first value wins

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(w.T, err)
	w.T.Cleanup(func() { _ = listener.Close(); b.Cut() })
	go b.serve(listener, fmt.Sprintf("127.0.0.1:%d", sshd.Port))
	args := ""
	for _, arg := range append(sshArgs, "-F", sshd.Config, "-p", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), fmt.Sprintf("-oHostKeyAlias=[127.0.0.1]:%d", sshd.Port)) {
		args += fmt.Sprintf("%q, ", arg)
	}
	w.Configure("[remotes.box]\nssh = \"box\"\nssh_args = [%s]\ndir = \"~/app\"", args)
	return b
}

func (b *Box) serve(listener net.Listener, target string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		var server net.Conn
		if !b.Down.Load() {
			server, _ = net.Dial("tcp", target)
		}
		if server == nil {
			_ = client.Close()
			continue
		}
		b.Connections.Add(1)
		b.mu.Lock()
		b.conns = append(b.conns, client, server)
		b.mu.Unlock()
		go b.relay(client, server)
		go b.relay(server, client)
	}
}

func (b *Box) relay(from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		switch silent := b.Silent.Load(); {
		case err != nil && silent:
			return
		case err != nil:
			_ = to.Close()
			return
		case !silent:
			_, _ = to.Write(buffer[:n]) // the other direction sees the end
		}
	}
}

// Cut closes every connection.
func (b *Box) Cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range b.conns {
		_ = conn.Close()
	}
	b.conns = nil
}

// Path resolves a name against the remote project.
func (b *Box) Path(name string) string { return filepath.Join(b.Project, name) }
