package policy

import (
	"path/filepath"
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

// FixedTarget is the part of a path target that holds no pattern: all that the effect touches lies in it.
func (e Effect) FixedTarget() string {
	return filepath.FromSlash(fixedPart(filepath.ToSlash(e.Target)))
}
