package session

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxSearchWords = 32
	snippetRunes   = 120
)

// Search finds past sessions by the words in them.
func (m *Manager) Search(p wire.SearchParams) (wire.SearchHits, error) {
	found := wire.SearchHits{Sessions: []wire.SearchHit{}}
	words := strings.FieldsFunc(p.Query, func(r rune) bool { return unicode.IsSpace(r) || r == 0 })
	if len(words) == 0 || len(words) > maxSearchWords || len(p.Query) > maxIDBytes {
		return found, wire.Invalid("query", "give from 1 to %d words, of at most %d bytes in all", maxSearchWords, maxIDBytes)
	}
	limit, err := pageSize(p.Limit)
	if err != nil {
		return found, err
	}
	hits, err := m.store.Search(words, limit)
	for _, hit := range hits {
		row, err := m.store.Session(hit.SessionID)
		if errors.Is(err, store.ErrNotFound) {
			continue // just deleted
		} else if err != nil {
			return found, err
		}
		found.Sessions = append(found.Sessions, wire.SearchHit{SessionRow: m.listed(row), Snippet: snippet(m.Secrets.Mask(hit.Text), words[0])})
	}
	return found, err
}

// snippet is one line of text around the first use of word.
func snippet(text, word string) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	before, _, found := strings.Cut(strings.Map(unicode.ToLower, string(runes)), strings.Map(unicode.ToLower, word))
	if start := len([]rune(before)) - snippetRunes/3; found && start > 0 {
		runes = slices.Concat([]rune("…"), runes[start:])
	}
	if len(runes) > snippetRunes {
		runes = append(runes[:snippetRunes], '…')
	}
	return string(runes)
}
