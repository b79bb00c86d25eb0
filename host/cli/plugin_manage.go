package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/cli/console"
	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

type pluginList struct {
	JSON bool `help:"Print one JSON object a line."`
}

func (cmd pluginList) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		plugins, err := pluginsHere(c)
		if err != nil {
			return err
		}
		err = printList(plugins, cmd.JSON, "There are no plugins.", []string{"NAME", "KIND", "STATE", "TOOLS"}, func(plugin wire.Plugin) []string {
			return []string{plugin.Name, pluginKind(plugin), plugin.State, toolNames(plugin)}
		})
		if !cmd.JSON {
			printProblems(plugins...)
		}
		return err
	})
}

// pluginsHere lists the plugins as a session in this folder would find them.
func pluginsHere(c *client.Client) ([]wire.Plugin, error) {
	cwd, _ := os.Getwd() // without it, the host looks at no project
	list, err := client.Call(context.Background(), c, wire.PluginList, wire.PluginListParams{Cwd: cwd, Path: os.Getenv("PATH")})
	return list.Plugins, err
}

func pluginKind(plugin wire.Plugin) string {
	kind := "untrusted"
	if plugin.Builtin {
		kind = "built-in"
	} else if plugin.Trusted {
		kind = "trusted"
	}
	if plugin.Guard {
		kind += ", guard"
	}
	return kind
}

func toolNames(plugin wire.Plugin) string {
	const most = 8
	var names []string
	for i, tool := range plugin.Tools {
		if i == most {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(plugin.Tools)-most)
		}
		names = append(names, tool.Name)
	}
	if names == nil {
		return "no tools"
	}
	return strings.Join(names, ", ")
}

func printProblems(plugins ...wire.Plugin) {
	for _, plugin := range plugins {
		for _, problem := range plugin.Problems {
			fmt.Fprintln(os.Stderr, console.Escape(fmt.Sprintf("%s: %s; %s", plugin.Name, problem.Text, problem.Mend)))
		}
	}
}

func findPlugin(plugins []wire.Plugin, name string) (wire.Plugin, bool) {
	i := slices.IndexFunc(plugins, func(plugin wire.Plugin) bool { return plugin.Name == name })
	if i < 0 {
		return wire.Plugin{}, false
	}
	return plugins[i], true
}

func reloadPlugins(c *client.Client, restart string) ([]wire.Plugin, error) {
	list, err := client.Call(context.Background(), c, wire.PluginReload, wire.PluginReloadParams{Name: restart})
	return list.Plugins, err
}

type pluginReload struct {
	Name string `arg:"" optional:"" help:"Restart this plugin even if it has not changed."`
}

func (cmd pluginReload) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		plugins, err := reloadPlugins(c, cmd.Name)
		if err != nil {
			return err
		}
		if plugin, found := findPlugin(plugins, cmd.Name); found {
			plugins = []wire.Plugin{plugin}
		}
		for _, plugin := range plugins {
			fmt.Println(console.Escape(fmt.Sprintf("%s is %s: %s", plugin.Name, plugin.State, toolNames(plugin))))
			if plugin.State == wire.PluginFailed {
				err = exitError{exitFailed, errReported}
			}
		}
		printProblems(plugins...)
		return err
	})
}

type pluginRemove struct {
	Name string `arg:"" help:"As shown by sidecar plugin list."`
}

func (cmd pluginRemove) Run(p *Program) error {
	h, err := home.Open()
	if err != nil {
		return err
	}
	settings, err := config.Load(p.Defaults, h.Settings(), false)
	if err != nil {
		return err
	}
	table, configured := settings.Plugins[cmd.Name]
	section, key := "plugins", cmd.Name
	if server, prefixed := strings.CutPrefix(cmd.Name, "mcp_"); prefixed && !configured {
		_, configured = settings.MCP[server]
		section, key = "mcp", server
	}
	if p.isBuiltin(cmd.Name) && len(table.Command) == 0 {
		return fmt.Errorf("%s is built in; to switch it off, put enabled = false under [plugins.%[1]s] in %s", cmd.Name, h.Settings())
	} else if !configured {
		return fmt.Errorf("%s has no [%s.%s]; `sidecar plugin list` shows the plugins", h.Settings(), section, key)
	}
	edit, err := config.NewEdit(h.Settings())
	if err == nil {
		err = edit.RemoveTable(section, key)
	}
	if err == nil {
		err = edit.Save()
	}
	if err != nil {
		return err
	}
	return p.withHost(func(_ home.Home, c *client.Client) error {
		plugins, err := reloadPlugins(c, "")
		if err != nil {
			return err
		}
		if plugin, found := findPlugin(plugins, cmd.Name); found && !plugin.Builtin {
			return errOtherSettings(h)
		}
		fmt.Println("Removed", console.Escape(cmd.Name))
		return nil
	})
}

func errOtherSettings(h home.Home) error {
	return fmt.Errorf("%s was changed, but the running host reads another file (serve --config); make the change there too, and run `sidecar plugin reload`", h.Settings())
}

func (p *Program) isBuiltin(name string) bool {
	for _, builtin := range p.Plugins {
		if builtin.Name == name {
			return true
		}
	}
	return false
}
