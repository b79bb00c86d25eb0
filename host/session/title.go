package session

import (
	"strings"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const autoTitleRunes = 60

// titleOf makes a title from the start of a prompt, at no cost in model calls.
func titleOf(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	line = strings.Map(func(r rune) rune { return max(r, ' ') }, line[:min(len(line), maxTitleBytes)])
	title := []rune(strings.Join(strings.Fields(line), " "))
	if len(title) > autoTitleRunes {
		return strings.TrimSpace(string(title[:autoTitleRunes-1])) + "…"
	}
	return string(title)
}

func (s *Session) setTitle(c *change, title string) {
	c.row.Title = title
	c.write(func(tx *store.Tx) error { return tx.SetTitle(s.ID, title) })
	c.then(func() { s.emit(wire.SessionTitle.Type, wire.Titled{SessionID: s.ID, Title: title}) })
}
