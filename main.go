// Sidecar is an agent that acts on the user's computer and asks before anything
// risky. This one binary is the host, its command line and its built-in plugins.
package main

import (
	"embed"
	"os"

	"github.com/sidecar/sidecar/host/cli"
	"github.com/sidecar/sidecar/host/self"
	"github.com/sidecar/sidecar/plugins"
	"github.com/sidecar/sidecar/plugins/codeexec"
	"github.com/sidecar/sidecar/plugins/files"
	"github.com/sidecar/sidecar/plugins/mcp"
	"github.com/sidecar/sidecar/plugins/terminal"
	"github.com/sidecar/sidecar/plugins/voice"
	"github.com/sidecar/sidecar/sdk"
)

// version can be set with -ldflags "-X main.version=…".
var version = "0.1.0"

//go:embed sidecar.toml
var defaults []byte

// sdkSource is what `sidecar plugin new` copies, because the module is not published.
//
//go:embed go.mod go.sum sdk/*.go sdk/launch/*.go sdk/pluginpb/*.go sdk/pluginpb/*.proto sdk/sdktest/*.go
var sdkSource embed.FS

func main() {
	plugins.RunHelper()
	if len(os.Args) == 2 && os.Args[1] == self.BridgeArgument {
		mcp.Serve(version)
	}
	builtins := []*sdk.Plugin{terminal.New(), files.New(), codeexec.New(), voice.New()}
	for _, plugin := range builtins {
		if len(os.Args) == 3 && os.Args[1] == self.PluginArgument && os.Args[2] == plugin.Name {
			plugin.Serve()
		}
	}
	os.Exit(cli.Main(cli.Program{Version: version, Defaults: defaults, Plugins: builtins, SDK: sdkSource}, os.Args[1:]))
}
