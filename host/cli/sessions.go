package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/home"
	"github.com/sidecar/sidecar/sdk/client"
	"github.com/sidecar/sidecar/sdk/wire"
)

// shortID is enough of a session's id to name it. Imported ids often share their start.
func shortID(id string) string {
	if len(id) == 32 {
		return id[:8]
	}
	return id
}

type sessionsCommand struct {
	All   bool     `help:"Also list hidden and archived sessions, and subagents' transcripts."`
	Limit int      `short:"n" default:"30" help:"How many to show; 0 shows all, or for a search, 200."`
	JSON  bool     `help:"Print one JSON object a line."`
	Words []string `arg:"" optional:"" sep:"none" help:"Search titles and messages for these words."`
}

func (cmd sessionsCommand) Run(p *Program) error {
	return p.withHost(func(_ home.Home, c *client.Client) error {
		if len(cmd.Words) > 0 {
			return cmd.search(c)
		}
		var rows []wire.SessionRow
		err := eachSession(c, cmd.All, func(row wire.SessionRow) bool {
			rows = append(rows, row)
			return len(rows) != cmd.Limit
		})
		if err != nil {
			return err
		}
		return printList(rows, cmd.JSON, "There are no sessions yet.", []string{"ID", "STARTED", "MESSAGES", "FOLDER", "TITLE"}, func(row wire.SessionRow) []string {
			return []string{shortID(row.SessionID), clock(row.StartedAt), fmt.Sprint(row.MessageCount), row.Cwd, row.Title}
		})
	})
}

func (cmd sessionsCommand) search(c *client.Client) error {
	params := wire.SearchParams{Query: strings.Join(cmd.Words, " ")}
	if cmd.Limit > 0 {
		params.Limit = &cmd.Limit
	}
	hits, err := client.Call(context.Background(), c, wire.SessionSearch, params)
	if err != nil {
		return err
	}
	return printList(hits.Sessions, cmd.JSON, "No session holds those words.", []string{"ID", "STARTED", "TITLE", "MATCH"}, func(hit wire.SearchHit) []string {
		return []string{shortID(hit.SessionID), clock(hit.StartedAt), hit.Title, hit.Snippet}
	})
}

// eachSession visits the sessions, newest first, while visit returns true.
func eachSession(c *client.Client, all bool, visit func(wire.SessionRow) bool) error {
	for params := (wire.ListParams{IncludeHidden: all}); ; {
		page, err := client.Call(context.Background(), c, wire.SessionList, params)
		stopped := slices.ContainsFunc(page.Sessions, func(row wire.SessionRow) bool { return !visit(row) })
		if params.Cursor = page.NextCursor; err != nil || stopped || params.Cursor == "" {
			return err
		}
	}
}

// newestHere finds this folder's newest session that holds a message, whichever client began it.
func newestHere(c *client.Client) (id string, err error) {
	folder, err := os.Getwd()
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", err
	}
	err = eachSession(c, false, func(row wire.SessionRow) bool {
		if row.Cwd == folder && row.MessageCount > 0 {
			id = row.SessionID
		}
		return id == ""
	})
	if err == nil && id == "" {
		err = errors.New("this folder has no session with a message; give an id from `sidecar sessions`")
	}
	return id, err
}

// findSession takes an id, its start or a title. Given nothing, it finds this folder's newest session.
func findSession(c *client.Client, name string) (string, error) {
	if name == "" {
		return newestHere(c)
	}
	var found []string
	err := eachSession(c, true, func(row wire.SessionRow) bool {
		if row.SessionID == name {
			found = []string{name}
		} else if strings.HasPrefix(row.SessionID, name) || row.Title == name {
			found = append(found, row.SessionID)
		}
		return row.SessionID != name
	})
	if err != nil {
		return "", err
	} else if len(found) != 1 {
		return "", fmt.Errorf("%q names %d sessions; give an id from `sidecar sessions`", name, len(found))
	}
	return found[0], nil
}
