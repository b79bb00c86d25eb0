package home

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	// maxSocketPath is a little under what the kernels allow.
	maxSocketPath = 100
	// pluginSocketBytes is what go-plugin appends to the folder that it is given.
	pluginSocketBytes = 40
)

// Sockets are the host's Unix sockets. Only the lock's holder may open them.
type Sockets struct {
	Control net.Listener
	// Dir is a private folder with a short path, for the plugins' sockets.
	Dir  string
	home Home
}

// OpenSockets replaces whatever a killed host left behind.
func (h Home) OpenSockets() (_ *Sockets, err error) {
	s := &Sockets{Dir: h.Join("run"), home: h}
	control, pointer := h.Join(wire.ControlSocket), h.Join(wire.ControlPointer)
	_, _, _ = os.RemoveAll(s.Dir), os.Remove(control), os.Remove(pointer) // what stays is reported below
	if len(s.Dir)+pluginSocketBytes <= maxSocketPath {
		err = os.Mkdir(s.Dir, 0o700)
	} else {
		s.Dir, err = h.shortFolder()
	}
	if err == nil && len(control) > maxSocketPath {
		control = filepath.Join(s.Dir, wire.ControlSocket)
		err = os.WriteFile(pointer, []byte(control), 0o600)
	}
	if err == nil {
		s.Control, err = net.Listen("unix", control)
	}
	if err == nil {
		err = os.Chmod(control, 0o600)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("opening the control socket: %w", err)
	}
	return s, nil
}

// shortFolder makes a temporary folder, and notes it so that the next host can remove it after a crash.
func (h Home) shortFolder() (string, error) {
	const prefix = "sidecar-run-"
	note := h.Join("run.path")
	if old, err := os.ReadFile(note); err == nil {
		if ours, _ := filepath.Match(prefix+"*", filepath.Base(string(old))); ours {
			_ = os.RemoveAll(string(old))
		}
	}
	parent := os.TempDir()
	if len(parent)+len(prefix)+12+pluginSocketBytes > maxSocketPath && os.PathSeparator == '/' {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	return dir, os.WriteFile(note, []byte(dir), 0o600)
}

// Close removes the sockets.
func (s *Sockets) Close() {
	if s.Control != nil {
		_ = s.Control.Close()
	}
	_, _, _ = os.Remove(s.home.Join(wire.ControlPointer)), os.Remove(s.home.Join("run.path")), os.RemoveAll(s.Dir)
}
