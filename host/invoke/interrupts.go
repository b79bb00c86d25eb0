package invoke

import (
	"context"
	"sync"
)

// Interrupts divides a turn at each interrupt. Work is bound to the stretch in
// which it was allowed, and dies with the interrupt that ends that stretch. A
// flag would have to be cleared, and clearing it could swallow a later stop.
type Interrupts struct {
	life  context.Context
	first context.Context

	mu      sync.Mutex
	current context.Context
	end     context.CancelFunc
}

// NewInterrupts begins a turn. The end of life stops everything, without exception.
func NewInterrupts(life context.Context) *Interrupts {
	i := &Interrupts{life: life}
	i.current, i.end = context.WithCancel(life)
	i.first = i.current
	return i
}

// Raise interrupts everything that has been allowed so far.
func (i *Interrupts) Raise() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.end()
	i.current, i.end = context.WithCancel(i.life)
}

// Close lets go of life, which would otherwise keep a context for every turn there has been.
func (i *Interrupts) Close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.end()
}

// SinceStart ends with the turn's first interrupt.
func (i *Interrupts) SinceStart() context.Context { return i.first }

// sinceNow ends with the next interrupt. Only a user's fresh approval earns it.
func (i *Interrupts) sinceNow() context.Context {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.current
}
