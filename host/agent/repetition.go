package agent

import (
	"fmt"
	"slices"

	"github.com/sidecar/sidecar/host/transcript"
)

// After this many identical failures in a row the model is told, and then the turn is stopped.
const (
	repeatsToTell = 3
	repeatsToStop = 6
)

func (a *Agent) checkRepetition() error {
	name, repeats := repeatedFailures(a.History())
	switch {
	case repeats >= repeatsToStop:
		return fmt.Errorf("the model made the same failing call of %s %d times in a row, so the turn was stopped; tell it what to do differently", name, repeats)
	case repeats == repeatsToTell:
		a.warn(fmt.Sprintf("The model has repeated the same failing call of %s %d times.", name, repeats))
		return a.AddNote(fmt.Sprintf("You have made the same call of %s %d times, and it failed each time. "+
			"Repeating it will not help: change your approach, or tell the user what is in the way.", name, repeats))
	}
	return nil
}

// repeatedFailures counts the latest replies that made the same calls, all of which failed.
func repeatedFailures(history []transcript.Message) (name string, repeats int) {
	var latest []transcript.Call
	same := func(a, b transcript.Call) bool { return a.Name == b.Name && a.Arguments == b.Arguments }
	for _, m := range slices.Backward(history) {
		switch {
		case m.Role == transcript.Tool && m.Failed, m.Via == transcript.Host:
			continue
		case m.Role != transcript.Assistant, len(m.Calls) == 0, latest != nil && !slices.EqualFunc(latest, m.Calls, same):
			return name, repeats
		}
		latest, name = m.Calls, m.Calls[0].Name
		repeats++
	}
	return name, repeats
}
