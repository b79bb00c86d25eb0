package consent

import (
	"errors"
	"sync/atomic"

	"github.com/sidecar/sidecar/host/policy"
)

// Subject is exactly what a permit allows.
type Subject struct {
	Tool, Args, Dir string
	Analysis        policy.Analysis
}

func (s Subject) same(other Subject) bool {
	return s.Tool == other.Tool && s.Args == other.Args && s.Dir == other.Dir && s.Analysis.Same(other.Analysis)
}

// Permit lets one call run once.
type Permit struct {
	subject Subject
	spent   atomic.Bool
}

// Permit returns the user's permit, if they approved and the call still means
// what they saw; otherwise nil.
func (r *Request) Permit(now Subject) *Permit {
	if r == nil || r.permit == nil || !r.Subject.same(now) {
		return nil
	}
	return r.permit
}

// Unasked returns a permit for a call that needs no answer; otherwise nil.
func Unasked(subject Subject, judgement policy.Judgement) *Permit {
	if judgement.Verdict != policy.Allow {
		return nil
	}
	return &Permit{subject: subject}
}

// Spend uses the permit up.
func (p *Permit) Spend(subject Subject) error {
	switch {
	case p == nil || !p.subject.same(subject):
		return errors.New("this call has no permit")
	case p.spent.Swap(true):
		return errors.New("this call's permit is already spent")
	}
	return nil
}
