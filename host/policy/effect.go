// Package policy turns a call into effects and effects into a verdict.
// It runs nothing and keeps no state; it looks at the file system only to
// resolve paths.
package policy

import "slices"

// Verdict is what happens to a call. A greater verdict is a stricter one.
type Verdict int

const (
	Allow Verdict = iota
	Ask
	Block
)

func (v Verdict) String() string { return [...]string{"allow", "ask", "block"}[v] }

// Scope is where a call would run. None of its folders has to exist.
type Scope struct {
	Project  string            // empty when the session has no project folder
	Dir      string            // working directory
	Home     string            // the user's home folder
	HostHome string            // sidecar's own home, which counts as a credential
	Scratch  string            // the session's folder in HostHome, which may be read
	Env      map[string]string // never modified
	Site     string            // names a remote project and its machine in grants
	Remote   bool              // paths are on another machine, so the local disk says nothing about them
}

// Kind is what an effect does to its target.
type Kind string

const (
	Read    Kind = "read"
	Write   Kind = "write"
	Delete  Kind = "delete"
	Run     Kind = "run"     // runs code that is not judged further, such as make or a test suite
	Network Kind = "network" // contacts, or changes something on, another machine or service
	System  Kind = "system"  // privilege, processes, services, devices
	Unknown Kind = "unknown"
)

// Effect is one thing that a call would do.
type Effect struct {
	Kind    Kind
	Action  string  // the kind of command or the tool, without its targets: "git clean", "rm -r", "write_file"
	Target  string  // a resolved absolute path, or another name such as a host or a table; may be empty
	IsPath  bool    // Target is a path
	Verdict Verdict // the built-in verdict
	Reason  Reason  // why it is not simply allowed; empty when it is

	vague  bool        // part of the target is only known when the call runs
	origin *invocation // the simple command that has this effect; nil for redirects and other tools
	needs  *access     // what the program must reach to work in a sandbox
}

// bare is the effect as a person sees it, whichever command has it.
func (e Effect) bare() Effect {
	e.origin, e.needs = nil, nil
	return e
}

// because gives the effect a reason and the verdict that goes with it.
func (e Effect) because(r Reason) Effect {
	e.Reason, e.Verdict = r, r.meaning().verdict
	return e
}

// Analysis is everything that is known about a call before it runs.
type Analysis struct {
	Effects []Effect
	// Programs holds what the command's program names resolve to on the
	// scope's PATH, so that a changed meaning can be noticed.
	Programs []string
	// After is the scope that the next call gets if this one succeeds.
	After Scope
}

// ReadOnly reports whether the call certainly changes nothing.
func (a Analysis) ReadOnly() bool {
	return !slices.ContainsFunc(a.Effects, Effect.mayChange)
}

// mayChange does not take an untrusted plugin's word that it only reads.
func (e Effect) mayChange() bool { return e.Kind != Read || e.Reason == ReasonClaimed }

// Same reports whether two analyses have the same effects and programs.
func (a Analysis) Same(b Analysis) bool {
	return slices.Equal(a.Programs, b.Programs) &&
		slices.EqualFunc(a.Effects, b.Effects, func(x, y Effect) bool { return x.bare() == y.bare() })
}
