package invoke

import (
	"context"
	"testing"
)

// countingLife counts the contexts that depend on it.
type countingLife struct {
	context.Context
	done       chan struct{}
	dependents int
}

func (l *countingLife) Done() <-chan struct{} { return l.done }

func (l *countingLife) AfterFunc(func()) (stop func() bool) {
	l.dependents++
	return func() bool { l.dependents--; return true }
}

func TestAFinishedTurnLeavesNothingWithTheHost(t *testing.T) {
	life := &countingLife{Context: context.Background(), done: make(chan struct{})}
	interrupts := NewInterrupts(life)
	interrupts.Raise()
	during := life.dependents
	interrupts.Close()
	if during != 1 || life.dependents != 0 {
		t.Fatalf("%d contexts during the turn and %d after it; want 1 and 0", during, life.dependents)
	}
}
