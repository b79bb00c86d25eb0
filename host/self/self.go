// Package self starts this binary again in one of its other roles.
package self

import (
	"os"
	"os/exec"
	"runtime"
)

// PluginArgument, followed by a name, makes the binary serve a built-in plugin.
const PluginArgument = "__plugin"

// BridgeArgument makes the binary serve an MCP server's tools as a plugin.
const BridgeArgument = "__mcp"

// Command runs this binary. On Linux that works even after the file was
// removed or replaced, as by `go run` or an update.
func Command(args ...string) *exec.Cmd {
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"sidecar"}, args...)}
	if runtime.GOOS != "linux" {
		cmd.Path, cmd.Err = os.Executable()
	}
	return cmd
}

// Plugin runs a built-in plugin.
func Plugin(name string) *exec.Cmd { return Command(PluginArgument, name) }

// Kept runs another program under a keeper, which ends the program's whole
// process tree when it exits or when its stdin closes.
func Kept(command ...string) *exec.Cmd { return Command(append([]string{"__keep"}, command...)...) }
