// Package codeexec is the built-in plugin that runs Python, with the tool `execute_code`.
package codeexec

import (
	"fmt"

	"github.com/sidecar/sidecar/plugins/internal/output"
	"github.com/sidecar/sidecar/plugins/internal/proctree"
	"github.com/sidecar/sidecar/plugins/internal/remote"
	"github.com/sidecar/sidecar/sdk"
)

const description = `Run a Python script in the working directory and get what it prints. The user is asked about the whole script first.
Use it for calculation, or to make many tool calls and print only what matters; for one command or one edit, use that tool directly.
Each of your other tools is a function in the module sidecar_tools, which takes the tool's arguments by name and returns its result as a dict:
  from sidecar_tools import terminal; print(terminal("git status")["output"])
A call that failed or was denied does not raise: check "error" and "exit_code". The module also has json_parse(text), shell_quote(value) and retry(fn, max_attempts=3, delay=2).
The project's virtualenv is used if it has one. There is no input, no variable is kept between scripts, and processes that a script starts end with it.
By default a script has 300 seconds, 50 tool calls and 50 kB of output.`

type codeArgs struct {
	Code string `json:"code" sidecar:"code" jsonschema:"The Python source. Print what you want to see."`
}

type codeexec struct {
	pool  proctree.Pool
	links remote.Links
}

// New returns the plugin. It starts nothing until it is served.
func New() *sdk.Plugin {
	c := &codeexec{}
	plugin := &sdk.Plugin{Name: "codeexec", Start: c.pool.Warm, Stop: c.pool.Close, Unavailable: unavailable}
	sdk.Add(plugin, sdk.Tool[codeArgs]{Name: "execute_code", Description: description, Run: c.run})
	return plugin
}

// limits are the plugin's settings.
type limits struct {
	Timeout        float64 `json:"timeout"`
	MaxToolCalls   int     `json:"max_tool_calls"`
	MaxOutputBytes int     `json:"max_output_bytes"`
}

const (
	maxTimeout     = 24 * 60 * 60
	maxToolCalls   = 1000 // the host serves no more for one call
	minOutputBytes = 2000
	stderrBytes    = 10_000
	maxCodeBytes   = 4 << 20
)

func readLimits(call *sdk.Call) (limits, error) {
	l := limits{Timeout: 300, MaxToolCalls: 50, MaxOutputBytes: output.Limit}
	outside := func(name string, least, most int) error {
		return fmt.Errorf("plugins.codeexec.settings.%s in sidecar.toml must be from %d to %d", name, least, most)
	}
	switch err := call.Settings(&l); {
	case err != nil:
		return l, err
	case l.Timeout < 1 || l.Timeout > maxTimeout:
		return l, outside("timeout", 1, maxTimeout)
	case l.MaxToolCalls < 0 || l.MaxToolCalls > maxToolCalls:
		return l, outside("max_tool_calls", 0, maxToolCalls)
	case l.MaxOutputBytes < minOutputBytes || l.MaxOutputBytes > output.Limit:
		return l, outside("max_output_bytes", minOutputBytes, output.Limit)
	}
	return l, nil
}
