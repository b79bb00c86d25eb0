package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/gateway"
	"github.com/sidecar/sidecar/host/session"
)

func (c serveCommand) listen(host session.Host) (*gateway.Address, error) {
	server := host.Config.Server
	server.Listen = cmp.Or(c.Listen, server.Listen)
	if c.ExitWhenIdle && gateway.ReachesOut(server) {
		// Only `sidecar serve` opens the door to other machines, not a host that some command started in passing.
		server = config.Server{Listen: "127.0.0.1:0"}
	}
	if server.RunsDir != "" && !c.ExitWhenIdle {
		if info, err := os.Stat(fromFolder("", server.RunsDir)); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("server.runs_dir: %q is not a folder; make it, or name another", server.RunsDir)
		}
	}
	for _, file := range []*string{&server.TLSCert, &server.TLSKey} {
		if strings.Contains(*file, "-----BEGIN") { // an error about the file would repeat the key
			return nil, fmt.Errorf("server.tls_cert and server.tls_key must name files; save the PEM text in %s", host.Home)
		} else if *file != "" {
			*file = fromFolder(string(host.Home), *file)
		}
	}
	return gateway.Listen(server, host.Env.Get(session.TokenVariable))
}

// fromFolder resolves a path that may be relative, or start with ~.
func fromFolder(folder, path string) string {
	if userHome, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return userHome + path[1:]
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
