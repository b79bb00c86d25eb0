//go:build unix

package proctree

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// surplusLife is how long a keeper stays idle while there is another idle one.
const surplusLife = time.Second

// Pool reuses keepers, since starting one costs more than a short command. The
// zero value is ready, and starts nothing until it is used.
type Pool struct {
	mu       sync.Mutex
	idle     []*link // the longest idle first
	waiting  []chan offer
	starting bool
	closed   bool
	trimmer  *time.Timer // nil unless there is a surplus

	family family
}

type offer struct {
	link *link
	err  error
}

// Start runs a program. Ending ctx only gives up the wait for a keeper.
func (p *Pool) Start(ctx context.Context, spec Spec) (*Tree, error) {
	link, err := p.acquire(ctx)
	if err != nil {
		return nil, err
	}
	return link.start(spec)
}

// Warm starts a keeper in the background if none is idle.
func (p *Pool) Warm() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		p.grow()
	}
}

// Close kills every tree and returns when the keepers are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.refuseWaiting(errClosed)
	p.mu.Unlock()
	p.family.close()
}

func (p *Pool) acquire(ctx context.Context) (*link, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	if p.closed {
		p.mu.Unlock()
		return nil, errClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		link := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()
		return link, nil
	}
	offers := make(chan offer, 1)
	p.waiting = append(p.waiting, offers)
	p.grow()
	p.mu.Unlock()

	select {
	case offer := <-offers:
		return offer.link, offer.err
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = slices.DeleteFunc(p.waiting, func(other chan offer) bool { return other == offers })
	if len(offers) > 0 {
		if offer := <-offers; offer.link != nil {
			p.place(offer.link)
		}
	}
	return nil, ctx.Err()
}

// grow starts keepers one at a time, so that a burst of short commands is
// mostly served by the keepers that it frees. The caller holds the lock.
func (p *Pool) grow() {
	if p.starting || p.closed {
		return
	}
	p.starting = true
	go func() {
		link, err := p.family.spawn(p)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.starting = false
		if err != nil {
			p.refuseWaiting(fmt.Errorf("%w: starting a keeper: %w", ErrTryAgain, err))
			return
		}
		go link.listen()
		p.place(link)
		if len(p.waiting) > 0 {
			p.grow()
		}
	}()
}

func (p *Pool) refuseWaiting(err error) {
	for _, offers := range p.waiting {
		offers <- offer{err: err}
	}
	p.waiting = nil
}

func (p *Pool) release(link *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.place(link)
}

// place hands a free keeper to the longest waiter, or lets it idle. The caller holds the lock.
func (p *Pool) place(link *link) {
	if len(p.waiting) > 0 {
		p.waiting[0] <- offer{link: link}
		p.waiting = p.waiting[1:]
		return
	}
	link.idleSince = time.Now()
	p.idle = append(p.idle, link)
	if len(p.idle) > 1 && p.trimmer == nil {
		p.trimmer = time.AfterFunc(surplusLife, p.trim)
	}
}

func (p *Pool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 1 {
		if left := surplusLife - time.Since(p.idle[0].idleSince); left > 0 {
			p.trimmer.Reset(left)
			return
		}
		p.idle[0].hangUp()
		p.idle = p.idle[1:]
	}
	p.trimmer = nil
}

func (p *Pool) forget(dead *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(other *link) bool { return other == dead })
}
