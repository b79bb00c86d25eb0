package store

import (
	"database/sql"
	"strings"
	"unicode"
)

// indexBatch is how many messages one commit indexes, so that turns can commit in between.
const indexBatch = 200

// Hit is a session that a search found.
type Hit struct {
	SessionID string
	// Text is the latest message that matches, or the title.
	Text string
}

// Search finds the visible sessions that have a title or a message with all the words.
func (s *Store) Search(words []string, limit int) ([]Hit, error) {
	if err := s.updateIndex(); err != nil {
		return nil, err
	}
	inTitle, inMessage := []string{"NOT hidden"}, []string{"NOT hidden", "active"}
	var titleArgs, messageArgs []any
	var phrases []string
	for _, word := range words {
		inTitle, titleArgs = append(inTitle, `instr(lower(title), lower(?)) > 0`), append(titleArgs, word)
		if isIndexed(word) {
			phrases = append(phrases, `"`+strings.ReplaceAll(word, `"`, `""`)+`"*`)
		} else {
			inMessage, messageArgs = append(inMessage, `instr(content, ?) > 0`), append(messageArgs, word)
		}
	}
	if phrases != nil {
		inMessage = append(inMessage, `messages.id IN (SELECT rowid FROM search WHERE search MATCH ?)`)
		messageArgs = append(messageArgs, strings.Join(phrases, " "))
	}
	query := `SELECT session_id, text, max(time) AS latest FROM (
		SELECT id AS session_id, title AS text, started_at AS time FROM sessions WHERE ` + strings.Join(inTitle, " AND ") + `
		UNION ALL
		SELECT session_id, content, max(time, started_at + 1e-6) FROM messages JOIN sessions ON sessions.id = session_id WHERE ` + strings.Join(inMessage, " AND ") + `
	) GROUP BY session_id ORDER BY latest DESC LIMIT ?`
	scan := func(rows *sql.Rows) (hit Hit, err error) {
		err = rows.Scan(&hit.SessionID, &hit.Text, new(float64))
		return hit, err
	}
	return all(s, scan, query, append(append(titleArgs, messageArgs...), limit)...)
}

// isIndexed is false for punctuation, and for scripts that are written without spaces.
func isIndexed(word string) bool {
	unspaced := func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	}
	wordy := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return strings.ContainsFunc(word, wordy) && !strings.ContainsFunc(word, unspaced)
}

func (s *Store) updateIndex() error {
	for done := false; !done; {
		err := s.Write(func(tx *Tx) error {
			var from int64
			var through sql.NullInt64
			err := tx.row(`SELECT indexed_through, (SELECT max(id) FROM (SELECT id FROM messages WHERE id > indexed_through ORDER BY id LIMIT ?)) FROM host`,
				[]any{indexBatch}, &from, &through)
			if done = !through.Valid; done || err != nil {
				return err
			}
			// A result is JSON, in which a line's first word would read as "nword".
			err = tx.exec(`INSERT INTO search (rowid, content) SELECT id, iif(role = 'tool', replace(replace(content, '\n', ' '), '\t', ' '), content)
				FROM messages WHERE id > ? AND id <= ?`, from, through)
			if err != nil {
				return err
			}
			return tx.exec(`UPDATE host SET indexed_through = ?`, through)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
