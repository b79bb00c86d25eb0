package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"github.com/klauspost/compress/s2"
)

// entry is what the last scan found at a path.
type entry struct {
	name  string
	state state
	size  int64
	stamp int64 // zero if the file has to be read again
}

func (d *db) entry(path string) entry {
	dir, name := split(path)
	e := entry{name: name}
	d.row("SELECT state, size, stamp FROM entries WHERE dir = ? AND name = ?", []any{dir, name}, (*int64)(&e.state), &e.size, &e.stamp)
	return e
}

// entries returns a folder's, sorted.
func (d *db) entries(dir string) (list []entry) {
	var e entry
	d.each("SELECT name, state, size, stamp FROM entries WHERE dir = ? ORDER BY name", []any{dir},
		func() { list = append(list, e) }, &e.name, (*int64)(&e.state), &e.size, &e.stamp)
	return list
}

func (d *db) replaceEntry(path string, old, now entry) {
	dir, name := split(path)
	if now.state == 0 {
		d.exec("DELETE FROM entries WHERE dir = ? AND name = ?", dir, name)
	} else {
		d.exec("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", dir, name, int64(now.state), now.size, now.stamp)
	}
	d.add(old.state.kind(), old.size, -1)
	d.add(now.state.kind(), now.size, 1)
}

func (d *db) addChange(path string, c change) {
	d.lastChange++
	d.grown += int64(len(path)) + 64
	d.exec("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", d.lastChange, path, int64(c.by), int64(c.from), int64(c.to))
}

// histories visits each path that changed after the given change, in order, with its changes, oldest first.
func (d *db) histories(after int64, visit func(path string, history []change)) {
	if after == d.lastChange {
		return
	}
	var (
		path, next string
		c          change
		history    []change
	)
	flush := func() {
		if len(history) > 0 {
			visit(path, history)
		}
		path, history = next, history[:0]
	}
	d.each("SELECT path, actor, old, new FROM changes WHERE id > ? ORDER BY path, id", []any{after}, func() {
		if next != path {
			flush()
		}
		history = append(history, c)
	}, &next, (*int64)(&c.by), (*int64)(&c.from), (*int64)(&c.to))
	flush()
}

// changedAfter disregards changes among things that no checkpoint holds.
func (d *db) changedAfter(id int64) bool {
	return id != d.lastChange && d.number(`SELECT 1 FROM changes
		WHERE id > ?1 AND ((old >> 12 & 15) BETWEEN ?2 AND ?3 OR (new >> 12 & 15) BETWEEN ?2 AND ?3) LIMIT 1`, id, file, folder) == 1
}

func (d *db) agentWroteAfter(id int64) bool {
	return d.number(`SELECT 1 FROM changes WHERE id > ?1 AND actor < 0 AND old != ?2 AND new != ?2 LIMIT 1`, id, bare(ignored)) == 1
}

// pack returns data compressed, or as it is if that is no longer. The length tells which.
// Deflate would save a tenth of the store, for over twice the work of a first checkpoint.
func pack(data []byte) []byte {
	const sample = 64 << 10
	if len(data) > 4*sample && len(pack(data[:sample])) == sample {
		return data // probably compressed already
	}
	if packed := s2.Encode(nil, data); len(packed) < len(data) {
		return packed
	}
	return data
}

// addContent returns the id of data, which it stores if it is new. packed may be nil.
func (d *db) addContent(sum [sha256.Size]byte, data, packed []byte) int64 {
	if id := d.number("SELECT id FROM contents WHERE sum = ?", sum[:]); id != 0 {
		return id
	}
	if packed == nil {
		packed = pack(data)
	}
	d.grown += int64(len(packed))
	return d.exec("INSERT INTO contents (sum, size, data) VALUES (?, ?, ?)", sum[:], len(data), packed)
}

// describe returns the SHA-256 and the length of a state's content.
func (d *db) describe(s state) (sum []byte, size int64) {
	d.row("SELECT sum, size FROM contents WHERE id = ?", []any{s.content()}, &sum, &size)
	return sum, size
}

var errDamaged = errors.New("its copy in the checkpoint store is damaged")

// content returns what a file or a symlink held, checked against its sum.
func (d *db) content(s state) ([]byte, error) {
	var (
		sum, data []byte
		size      int64
	)
	if d.row("SELECT sum, size, data FROM contents WHERE id = ?", []any{s.content()}, &sum, &size, &data); d.err != nil {
		return nil, d.err
	}
	if int64(len(data)) < size {
		if n, _ := s2.DecodedLen(data); int64(n) == size {
			data, _ = s2.Decode(nil, data) // the sum shows any failure
		}
	}
	if got := sha256.Sum256(data); !bytes.Equal(got[:], sum) {
		return nil, errDamaged
	}
	return data, nil
}

// dropChanges forgets the changes up to id, and the contents that only they named.
// A change's new content needs no check: an entry or a later change names it too.
func (d *db) dropChanges(id int64) {
	if d.number("SELECT 1 FROM changes WHERE id <= ? LIMIT 1", id) == 0 {
		return
	}
	d.exec(`DELETE FROM contents WHERE id IN (SELECT old >> 16 FROM changes WHERE id <= ?1)
		AND NOT EXISTS (SELECT 1 FROM entries WHERE state BETWEEN contents.id << 16 AND (contents.id << 16) + 65535)
		AND NOT EXISTS (SELECT 1 FROM changes INDEXED BY changes_by_old
			WHERE old BETWEEN contents.id << 16 AND (contents.id << 16) + 65535 AND changes.id > ?1)`, id)
	d.exec("DELETE FROM changes WHERE id <= ?", id)
}

// size is what the file will take once the commit has released its free pages.
func (d *db) size() int64 {
	return (d.number("PRAGMA page_count") - d.number("PRAGMA freelist_count")) * d.number("PRAGMA page_size")
}
