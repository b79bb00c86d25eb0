package tests

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/sidecar/sidecar/tests/harness"
)

var (
	soakFaults = flag.Int("faults", len(faultKinds), "how many faults TestSoak injects")
	soakSeed   = flag.Uint64("seed", 1, "TestSoak's seed")
)

const soakUsers = 4

// soak is one run: users who keep their sessions busy, and one goroutine that injects faults and checks after each.
type soak struct {
	*World
	random *rand.Rand // the injector's
	host   atomic.Pointer[Host]
	users  []*soakUser
	ledger ledger

	startUp  time.Duration // what the latest host took
	hangUp   func()        // closes the client that does not read
	progress atomic.Int64  // counts what the users have heard
	cutNext  atomic.Bool   // asks the model to break off a reply
	lastCall atomic.Int64
	ending   atomic.Bool
}

func TestSoak(t *testing.T) {
	t.Parallel()
	s := &soak{World: NewWorld(t), random: rand.New(rand.NewPCG(*soakSeed, 0)), ledger: newLedger()}
	s.Model.Always(s.reply)
	s.serve()
	ctx, abort := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer abort()
	for n := range soakUsers {
		u := s.newUser(ctx, n)
		s.users = append(s.users, u)
		working.Go(u.work)
	}

	injected := map[string]int{}
	defer func() { t.Logf("seed %d: %v\n%v", *soakSeed, injected, s.ledger.summary()) }()
	var deck []int // every kind comes once before any comes again
	for n := range *soakFaults {
		if len(deck) == 0 {
			deck = s.random.Perm(len(faultKinds))
		}
		fault := faultKinds[deck[0]]
		deck = deck[1:]
		s.letUsersWork(1 + s.random.IntN(16))
		fault.inject(s)
		injected[fault.name]++
		if s.check(); t.Failed() {
			t.Fatalf("after fault %d, %s", n+1, fault.name)
		}
		s.Model.Forget()
	}
	s.ending.Store(true)
	working.Wait()
	s.check()
	s.stopHost()
	Lacks(t, s.Log(), "database is closed") // a host that stops must say so, and not blame the disk
}

func (s *soak) serve() {
	started := time.Now()
	s.host.Store(s.Serve())
	s.startUp = time.Since(started)
}

// letUsersWork returns a random moment after they have heard this many more events.
func (s *soak) letUsersWork(events int) {
	goal := s.progress.Load() + int64(events)
	s.await("the sessions go on", func() bool { return s.progress.Load() >= goal })
	s.pause(5 * time.Millisecond)
}

func (s *soak) pause(atMost time.Duration) {
	time.Sleep(time.Duration(s.random.Float64() * float64(atMost)))
}

// await gives up as soon as a user has found something wrong.
func (s *soak) await(what string, happened func() bool) {
	s.T.Helper()
	Eventually(s.T, what, func() bool { return s.T.Failed() || happened() })
}

// randomFor makes a choice depend on the seed and on what it is about, and not on timing.
func randomFor(about ...any) *rand.Rand {
	var key uint64
	for _, b := range fmt.Append(nil, about...) {
		key = key*1099511628211 + uint64(b)
	}
	return rand.New(rand.NewPCG(*soakSeed, key))
}
