package policy

import (
	"slices"
)

// Reasons lists, once each, why the call is not simply allowed.
func (j Judgement) Reasons() []Reason {
	reasons := []Reason{}
	for _, e := range j.Flagged {
		if !slices.Contains(reasons, e.Reason) {
			reasons = append(reasons, e.Reason)
		}
	}
	return reasons
}
