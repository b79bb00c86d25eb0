package checkpoint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// commitRows prunes rows to the limits, commits, and makes them the folder's. It spares
// the newest, those that cover calls in progress, and the one whose id is target.
func (f *Folder) commitRows(rows []row, target int64) error {
	d := f.db
	spared := map[int64]bool{target: true}
	f.mu.Lock()
	for call := range f.calls {
		spared[call.checkpoint] = true
	}
	f.mu.Unlock()

	rows = slices.Clone(rows)
	drop := func(i int) {
		d.exec("DELETE FROM checkpoints WHERE id = ?", rows[i].id)
		rows = slices.Delete(rows, i, i+1)
		d.dropChanges(rows[len(rows)-1].lastChange)
	}
	for i := len(rows) - 1; i > 0; i-- {
		if !spared[rows[i].id] && (len(rows) > f.limits.Keep && rows[i].Hash != f.turnStart || time.Since(rows[i].Time) > f.limits.MaxAge) {
			drop(i)
		}
	}
	if len(rows) <= 1 && d.lastChange > 0 {
		oldest := d.lastChange
		if len(rows) == 1 {
			oldest = rows[0].lastChange
		}
		d.dropChanges(oldest)
	}
	if d.grown > f.limits.MaxStoreBytes/64 {
		d.grown = 0
		room := f.store.makeRoom(f.name, d.size())
		// Only the oldest checkpoint frees anything.
		for len(rows) > 1 && !spared[rows[len(rows)-1].id] && d.size() > room {
			drop(len(rows) - 1)
		}
	}
	if err := d.finish(nil); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rows = rows
	return nil
}

// makeRoom removes the stores of folders not in use: those that are too old, then the least recently
// used while the total is too large. It returns how many bytes the store called own may take.
func (s *Store) makeRoom(own string, size int64) int64 {
	s.mu.Lock() // so that none is opened while it is removed
	defer s.mu.Unlock()
	if s.folders == nil {
		return size // closing: which stores are in use is no longer known
	}
	type usage struct {
		name string
		size int64
		used time.Time
	}
	var (
		stores []usage
		others int64
	)
	files, _ := os.ReadDir(s.dir) // what cannot be listed cannot be pruned
	for _, f := range files {
		name, _, _ := strings.Cut(f.Name(), ".")
		info, err := f.Info()
		if err != nil || name == own {
			continue
		}
		if len(stores) == 0 || stores[len(stores)-1].name != name {
			stores = append(stores, usage{name: name})
		}
		u := &stores[len(stores)-1]
		u.size, others = u.size+info.Size(), others+info.Size()
		if info.ModTime().After(u.used) {
			u.used = info.ModTime()
		}
	}
	slices.SortFunc(stores, func(a, b usage) int { return a.used.Compare(b.used) })
	for _, u := range stores {
		if s.folders[u.name] == nil && (time.Since(u.used) > s.limits.MaxAge || others+size > s.limits.MaxStoreBytes) {
			// SQLite discards a log that it finds without its database.
			for _, suffix := range []string{storeSuffix, storeSuffix + "-wal", storeSuffix + "-shm", markSuffix} {
				_ = os.Remove(filepath.Join(s.dir, u.name+suffix)) // tried again next time
			}
			others -= u.size
		}
	}
	return max(s.limits.MaxStoreBytes-others, s.limits.MaxStoreBytes/int64(len(s.folders)))
}
