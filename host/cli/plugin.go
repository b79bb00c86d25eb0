package cli

// pluginCommand has one line per subcommand of `sidecar plugin`.
type pluginCommand struct {
	List   pluginList   `cmd:"" default:"withargs" help:"List the plugins and their problems. This is the default."`
	Add    pluginAdd    `cmd:"" help:"Try a plugin, then add it to sidecar.toml and the running host."`
	Remove pluginRemove `cmd:"" help:"Stop a plugin and take it out of sidecar.toml."`
	Reload pluginReload `cmd:"" help:"Apply changed settings, and restart plugins that changed or failed."`
	Logs   pluginLogs   `cmd:"" help:"Show what a plugin has logged."`
	New    pluginNew    `cmd:"" help:"Write a new Go plugin, with a test, into a folder."`
}
