// Package terminal is the built-in plugin that runs bash commands, with the
// tools `terminal` and `process`.
package terminal

import (
	"github.com/sidecar/sidecar/plugins/internal/jobs"
	"github.com/sidecar/sidecar/sdk"
)

type terminal struct{ jobs *jobs.Table }

// New returns the plugin. It starts nothing until it is served.
func New() *sdk.Plugin {
	plugin := &sdk.Plugin{Name: "terminal"}
	table := &jobs.Table{Ended: plugin.JobEnded}
	plugin.Start, plugin.Stop = table.Warm, table.Close
	plugin.Jobs, plugin.EndSession = table.List, table.EndSession
	plugin.Locate = table.Locate

	t := terminal{table}
	sdk.Add(plugin, sdk.Tool[commandArgs]{Name: "terminal", Description: commandDescription, Run: t.runCommand})
	sdk.Add(plugin, sdk.Tool[processArgs]{Name: "process", Description: processDescription, Run: t.runProcess, Describe: t.describeProcess})
	return plugin
}

// result encodes one of this package's result types, which cannot fail.
func result(value any, failed bool) *sdk.Result {
	encoded, _ := sdk.JSON(value)
	encoded.Failed = failed
	return encoded
}
