package sandbox

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"

	"github.com/sidecar/sidecar/sdk"
)

const (
	maxCached = 16
	// clockTick is the coarsest step of file times. A folder that changed so
	// recently may change again and keep its time.
	clockTick = 10 * time.Millisecond
)

var cache struct {
	sync.Mutex
	rulesets []*ruleset // the most recently used last
}

// Ruleset returns a ruleset for the limits, or nil for none. The caller closes it.
func Ruleset(limits *sdk.Sandbox) (*os.File, error) {
	if limits == nil {
		return nil, nil
	}
	key, err := proto.Marshal(limits)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	r := takeCached(string(key))
	if r == nil {
		if r, err = build(limits); err != nil {
			return nil, fmt.Errorf("the sandbox could not be set up: %w", err)
		}
		r.key = string(key)
	}
	if cache.rulesets = append(cache.rulesets, r); len(cache.rulesets) > maxCached {
		cache.rulesets[0].close()
		cache.rulesets = slices.Delete(cache.rulesets, 0, 1)
	}
	copied, err := unix.FcntlInt(uintptr(r.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("the sandbox could not be set up: %w", err)
	}
	return os.NewFile(uintptr(copied), "ruleset"), nil
}

func takeCached(key string) *ruleset {
	i := slices.IndexFunc(cache.rulesets, func(r *ruleset) bool { return r.key == key })
	if i < 0 {
		return nil
	}
	r := cache.rulesets[i]
	cache.rulesets = slices.Delete(cache.rulesets, i, i+1)
	if !r.seen.current() {
		r.close()
		return nil
	}
	return r
}

// A stamp says which file a path names and, if its entries matter, when they changed.
type stamp struct {
	device, inode uint64
	changed       int64
}

type watch struct {
	path    string
	entries bool
}

func (w watch) stamp() stamp {
	var stat unix.Stat_t
	if unix.Stat(w.path, &stat) != nil {
		return stamp{}
	}
	s := stamp{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // narrower on some systems
	if w.entries {
		s.changed = stat.Ctim.Nano()
	}
	return s
}

// seen is the state of the disk that a ruleset was built from. Rules hold on to
// files, not names, so they go stale with it.
type seen map[watch]stamp

// note must come before the look that it vouches for. It reports whether the path exists.
func (s seen) note(w watch) bool {
	now, known := s[w]
	if !known {
		now = w.stamp()
		if time.Since(time.Unix(0, now.changed)).Abs() < clockTick {
			now.changed = -1
		}
		s[w] = now
	}
	return now != stamp{}
}

func (s seen) current() bool {
	for w, then := range s {
		if w.stamp() != then {
			return false
		}
	}
	return true
}
