package cli

// pluginCommand has one line per subcommand of `sidecar plugin`.
type pluginCommand struct {
}
