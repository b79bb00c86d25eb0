package checkpoint

import (
	"crypto/sha256"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
)

// Files are read in batches, which bound the memory of a scan.
const (
	batchFiles = 256
	batchBytes = 2 << 20
	maxReaders = 4
)

// reading is a file or a symlink on its way into the store.
type reading struct {
	at  place
	old entry
	// status was taken before the content, so a write in between shows at the next scan.
	status
	racy bool

	data, packed []byte
	sum          [sha256.Size]byte
	err          error
}

func (w *walk) queue(r reading) error {
	w.batch = append(w.batch, r)
	if w.batchBytes += r.size; len(w.batch) < batchFiles && w.batchBytes < batchBytes {
		return nil
	}
	return w.flush()
}

// flush reads, hashes and compresses the batch in parallel, then stores it.
func (w *walk) flush() error {
	batch := w.batch
	defer clear(batch)
	w.batch, w.batchBytes = batch[:0], 0
	var (
		readers sync.WaitGroup
		taken   atomic.Int64
	)
	work := func() {
		for i := int(taken.Add(1)); i <= len(batch); i = int(taken.Add(1)) {
			batch[i-1].read(w.project)
		}
	}
	for range min(len(batch), runtime.GOMAXPROCS(0), maxReaders) - 1 {
		readers.Go(work)
	}
	work()
	readers.Wait()

	for i := range batch {
		r := &batch[i]
		now := entry{state: bare(oversize)}
		if r.err != nil {
			k, err := kindAfter(r.err)
			if err != nil {
				return err
			}
			now.state = bare(k)
		} else if r.kind == link || int64(len(r.data)) <= w.limits.MaxFileBytes {
			now = entry{state: stateOf(r.kind, r.mode, w.db.addContent(r.sum, r.data, r.packed)), size: int64(len(r.data))}
			if !r.racy {
				now.stamp = r.stamp()
			}
		}
		w.record(r.at, r.old, now)
	}
	return nil
}

func (r *reading) read(p *project) {
	path := p.abs(join(r.at.dir, r.old.name))
	if r.kind == link {
		var target string
		target, r.err = os.Readlink(path)
		r.data = []byte(target)
	} else {
		r.data, r.err = readFile(path, r.size, p.limits.MaxFileBytes)
	}
	r.sum = sha256.Sum256(r.data)
	if r.old.size != r.size { // otherwise it has probably only been touched
		r.packed = pack(r.data)
	}
}
