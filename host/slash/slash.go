// Package slash is the slash commands. Running them, the catalog and completion
// all come from one table, and every command is made of what a client could do itself.
package slash

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sidecar/sidecar/host/config"
	"github.com/sidecar/sidecar/host/session"
	"github.com/sidecar/sidecar/sdk/wire"
)

// Context is where a command runs, and for whom.
type Context struct {
	Sessions *session.Manager
	Session  *session.Session
	Client   string // for the record
	Version  string
	Viewer   session.Viewer
}

func (c Context) ref() wire.SessionRef { return wire.SessionRef{SessionID: c.Session.ID} }

type command struct {
	name, category string
	aliases        []string
	usage, help    string
	words          []string // that may follow the name
	run            func(c Context, arg string) (wire.CommandResult, error)
}

func find(name string) (command, bool) {
	all := table()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name || slices.Contains(c.aliases, name) })
	if i < 0 {
		return command{}, false
	}
	return all[i], true
}

// split parts a line into a command's name and its argument.
func split(line string) (name, arg string) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "/")
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		line, arg = line[:end], strings.TrimSpace(line[end:])
	}
	return strings.ToLower(line), arg
}

// elsewhere says what to use for Hermes' commands that a session cannot run.
var elsewhere = map[string]string{
	"export":   "Run `sidecar export` (Hermes: `hermes profile export`).",
	"import":   "Run `sidecar import` (Hermes: `hermes profile import`).",
	"snapshot": "Run `sidecar backup` (Hermes: `hermes backup`).",
	"snap":     "Run `sidecar backup` (Hermes: `hermes backup`).",
	"handoff":  "/handoff exists only in `hermes --cli`.",
	"hatch":    "/hatch exists only in `hermes --cli`.",
	"worktree": "Run `git worktree add`, and start sidecar in that folder (Hermes: `hermes -w`).",
	"palette":  "Type / and a few letters, or /help, to see the commands.",
}

// Run runs one line, with or without its slash.
func Run(c Context, line string) (wire.CommandResult, error) {
	name, arg := split(line)
	if name == "" {
		return wire.CommandResult{}, wire.Invalid("command", "must not be blank; /help lists the commands")
	}
	if found, ok := find(name); ok {
		return found.run(c, arg)
	}
	var names []string
	for _, each := range table() {
		names = append(names, each.name)
	}
	mend := "/help lists the commands"
	if near := config.Nearest(name[:min(len(name), 40)], names); near != "" {
		mend = "did you mean /" + near + "?"
	}
	return wire.CommandResult{}, wire.Refuse(wire.UnsupportedCommand, "%s", cmp.Or(elsewhere[name], "There is no /"+name+"; "+mend))
}

// Catalog lists the commands for a client's own menus.
func Catalog() wire.Catalog {
	catalog := wire.Catalog{Canon: map[string]string{}, Sub: map[string][]string{}}
	for _, c := range table() {
		pair := []string{"/" + c.name, c.help}
		catalog.Pairs = append(catalog.Pairs, pair)
		for _, name := range append([]string{c.name}, c.aliases...) {
			catalog.Canon["/"+name] = "/" + c.name
		}
		if c.words != nil {
			catalog.Sub["/"+c.name] = c.words
		}
		if n := len(catalog.Categories); n == 0 || catalog.Categories[n-1].Name != c.category {
			catalog.Categories = append(catalog.Categories, wire.Category{Name: c.category})
		}
		last := &catalog.Categories[len(catalog.Categories)-1]
		last.Pairs = append(last.Pairs, pair)
	}
	return catalog
}
