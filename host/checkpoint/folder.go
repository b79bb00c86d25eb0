package checkpoint

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// minHashDigits keeps a stray letter from naming a checkpoint.
const minHashDigits = 4

// ErrNotFound means that a hash names no checkpoint, or more than one.
var ErrNotFound = errors.New("no such checkpoint; give a position in the list, or at least 4 digits of a hash")

// Checkpoint is a moment that a project can be taken back to.
type Checkpoint struct {
	Hash    string // 40 hex digits, with a letter among the first 8
	Time    time.Time
	Message string
	Manual  bool
}

type origin int64

// The numbers are stored.
const (
	beforeCall origin = iota
	byHand
	beforeRestore
)

// row is a checkpoint with its place in the ledger.
type row struct {
	Checkpoint
	id, lastChange int64
	origin         origin
}

// Folder holds one project's checkpoints. It is safe for concurrent use.
type Folder struct {
	project
	store *Store
	name  string
	users int           // guarded by store.mu
	gone  chan struct{} // closed once the store has forgotten the folder

	life      context.Context
	end       context.CancelFunc
	overLimit atomic.Bool

	// turn is held across a scan or a restore. It guards the use of db, scanner and turnStart.
	turn    chan struct{}
	scanner scanner
	// turnStart is the checkpoint that the latest call's turn began with. However many calls follow, it keeps its place.
	turnStart string

	mu    sync.Mutex // never held across a scan
	db    *db
	rows  []row // newest first; replaced, never modified
	calls map[*Call]bool
	// unended counts calls that are over and whose changes no scan has recorded.
	unended int
}

func newFolder(s *Store, p project, name string) *Folder {
	f := &Folder{project: p, store: s, name: name, gone: make(chan struct{}), turn: make(chan struct{}, 1), calls: map[*Call]bool{}}
	f.life, f.end = context.WithCancel(context.Background())
	return f
}

func (f *Folder) file(suffix string) string { return filepath.Join(f.store.dir, f.name+suffix) }

func (f *Folder) open() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		return errClosed
	} else if f.db != nil {
		return nil
	}
	d, err := openDB(f.file(storeSuffix), f.root)
	if err != nil {
		return err
	}
	var (
		rows  []row
		r     row
		nanos int64
	)
	d.each("SELECT id, hash, time, message, origin, last_change FROM checkpoints ORDER BY id DESC", nil, func() {
		r.Time, r.Manual = time.Unix(0, nanos), r.origin == byHand
		rows = append(rows, r)
	}, &r.id, &r.Hash, &nanos, &r.Message, &r.origin, &r.lastChange)
	if err := d.finish(nil); err != nil {
		d.close()
		return err
	}
	if _, err := os.Lstat(f.file(markSuffix)); err == nil {
		f.unended++
	}
	_ = os.Chtimes(f.file(storeSuffix), time.Time{}, time.Now()) // only orders stores for pruning
	d.grown = f.limits.MaxStoreBytes                             // unknown, so the first pruning measures
	f.db, f.rows = d, rows
	return nil
}

func (f *Folder) close() {
	f.end()
	f.turn <- struct{}{}
	defer func() { <-f.turn }()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.scanner.reset()
	if f.db != nil {
		f.db.close()
	}
	f.db, f.rows = nil, nil
}

// inTurn runs work alone, with the store open. Closing the folder cancels it.
func (f *Folder) inTurn(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.life, cancel)()
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := f.open(); err != nil {
		return err
	}
	return work(ctx)
}

// Warm copies the project into the store, so that the first checkpoint is quick. It lists none.
func (f *Folder) Warm(ctx context.Context) error {
	return f.inTurn(ctx, func(ctx context.Context) error {
		if err := f.scan(ctx, notified, nil); err != nil {
			return err
		}
		return f.commitRows(f.rows, 0)
	})
}

// List returns the checkpoints, newest first. It never waits for a scan.
func (f *Folder) List() ([]Checkpoint, error) {
	if _, err := os.Stat(f.file(storeSuffix)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err := f.open(); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	list := make([]Checkpoint, len(f.rows))
	for i, r := range f.rows {
		list[i] = r.Checkpoint
	}
	return list, nil
}

// Create takes a checkpoint by hand, even if nothing has changed.
func (f *Folder) Create(ctx context.Context, message string) (c Checkpoint, err error) {
	err = f.inTurn(ctx, func(ctx context.Context) error {
		return f.scan(ctx, notified, func() []row {
			rows := f.addRow(message, byHand)
			c = rows[0].Checkpoint
			return rows
		})
	})
	if err != nil {
		return Checkpoint{}, err
	}
	return c, nil
}

// addRow returns the rows with a new first one, for commitRows.
func (f *Folder) addRow(message string, o origin) []row {
	r := row{Checkpoint: Checkpoint{Hash: newHash(), Time: time.Now().Round(0), Message: message, Manual: o == byHand}, lastChange: f.db.lastChange, origin: o}
	r.id = f.db.exec("INSERT INTO checkpoints (hash, time, message, origin, last_change) VALUES (?, ?, ?, ?, ?)",
		r.Hash, r.Time.UnixNano(), message, o, r.lastChange)
	return append([]row{r}, f.rows...)
}

// newHash avoids a start of digits only, which clients would take for a position in the list.
func newHash() string {
	for {
		var random [20]byte
		_, _ = rand.Read(random[:]) // never fails
		if hash := hex.EncodeToString(random[:]); strings.ContainsAny(hash[:8], "abcdef") {
			return hash
		}
	}
}

func (f *Folder) find(hash string) (row, error) {
	matches := func(r row) bool {
		return len(hash) >= minHashDigits && strings.HasPrefix(r.Hash, strings.ToLower(hash))
	}
	i := slices.IndexFunc(f.rows, matches)
	if i < 0 || slices.ContainsFunc(f.rows[i+1:], matches) {
		return row{}, ErrNotFound
	}
	return f.rows[i], nil
}
