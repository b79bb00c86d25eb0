package slash

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/sdk/wire"
)

func lines[T any](items []T, ifEmpty string, line func(T) string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(line(item) + "\n")
	}
	return cmp.Or(text.String(), ifEmpty)
}

func help(Context, string) (wire.CommandResult, error) {
	return say(nil, "%s", lines(table(), "", func(c command) string {
		usage := c.usage
		if usage == "" && c.words != nil {
			usage = "[" + strings.Join(c.words, "|") + "]"
		}
		return fmt.Sprintf("%-41s %s", "/"+c.name+" "+usage, c.help)
	}))
}

func version(c Context, _ string) (wire.CommandResult, error) {
	return say(nil, "sidecar %s", c.Version)
}

func status(c Context, _ string) (wire.CommandResult, error) {
	info := c.Session.Info()
	return say(nil, "Session: %s\nTitle: %s\nFolder: %s\nModel: %s\nMode: %s", c.Session.ID, info.Title, info.Cwd, cmp.Or(info.Model, "none"), info.ApprovalMode)
}

func usage(c Context, _ string) (wire.CommandResult, error) {
	used, window := c.Session.Usage(), "the window's size is not known"
	if used.ContextMax > 0 {
		window = fmt.Sprintf("%d%% of %d", used.ContextPercent, used.ContextMax)
	}
	return say(nil, "Tokens: %d in and %d out, over %d requests\nContext: %d tokens; %s", used.Input, used.Output, used.Calls, used.ContextUsed, window)
}

func tools(c Context, _ string) (wire.CommandResult, error) {
	toolsets := c.Session.Info().Tools
	return say(nil, "%s", lines(slices.Sorted(maps.Keys(toolsets)), "This session has no tools.", func(name string) string {
		return name + ": " + strings.Join(toolsets[name], ", ")
	}))
}

func search(c Context, words string) (wire.CommandResult, error) {
	hits, err := c.Sessions.Search(wire.SearchParams{Query: words, Limit: new(10)})
	return say(err, "%s", lines(hits.Sessions, "No session holds those words.", func(hit wire.SearchHit) string {
		return fmt.Sprintf("%.8s  %s: %s", hit.SessionID, hit.Title, hit.Snippet)
	}))
}
