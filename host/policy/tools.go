package policy

import (
	"crypto/sha256"
	"fmt"
)

// Path analyses a file tool that reads or writes one path. The target of its
// only effect is the resolved path, which is what the tool must open.
func Path(tool string, kind Kind, path string, s Scope) Analysis {
	p := newPlaces(s)
	u := writing
	if kind == Read {
		u = reading
	}
	e, real := p.touch(u, p.toolPath(path))
	if real == "/dev/null" {
		e = e.because("")
	}
	e.Action = tool
	return only(e, s)
}

// Code analyses a tool that runs source code. A grant covers this source only.
func Code(tool, source string, s Scope) Analysis {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(source)))
	return only(Effect{Kind: Run, Action: tool, Target: digest}.because(ReasonExecuteCode), s)
}

// Undeclared analyses a tool that says nothing about what it does.
func Undeclared(tool string, s Scope) Analysis {
	return only(Effect{Kind: Unknown, Action: tool}.because(ReasonUndeclared), s)
}

// Claimed analyses a plugin's own description of a call. Only a trusted
// plugin's word that it reads lets the call run unasked.
func Claimed(tool string, kind Kind, target string, trusted bool, s Scope) Analysis {
	e := Effect{Kind: kind, Action: tool, Target: target}
	if kind != Read || !trusted {
		e = e.because(ReasonClaimed)
	}
	return only(e, s)
}

// Unconfined is the effect to add to a call that asks to leave the sandbox.
// No rule or grant covers it.
func Unconfined() Effect {
	return Effect{Kind: System, Action: "unconfined"}.because(ReasonUnconfined)
}

func only(e Effect, s Scope) Analysis { return Analysis{Effects: []Effect{e}, After: s} }
