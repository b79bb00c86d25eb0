package policy

import (
	"cmp"
	"fmt"
	"strings"
)

// A Grant is a remembered answer: this action, flagged for this reason, on
// this target, in this project.
type Grant struct {
	Project string
	Action  string
	Reason  Reason
	Target  string
}

// Describe says what the grant covers.
func (g Grant) Describe() string {
	text := fmt.Sprintf("`%s` (%s)", abridge(strings.TrimSpace(g.Action+" "+g.Target)), g.Reason.Label())
	if g.Reason == ReasonExecuteCode {
		text = fmt.Sprintf("`%s` with exactly this script (%.15s)", g.Action, g.Target)
	}
	if g.Project != "" {
		text += " in " + g.Project
	}
	return text
}

// grantFor returns the grant that would cover a flagged effect. There is none
// when the same words could do something else next time.
func grantFor(e Effect, s Scope) (Grant, bool) {
	g := Grant{Project: cmp.Or(s.Site, s.Project), Action: e.Action, Reason: e.Reason, Target: e.Target}
	switch e.Reason {
	case ReasonUndeclared:
		return g, true
	case ReasonClaimed:
		g.Action += " " + string(e.Kind)
		return g, true
	case ReasonUnconfined, ReasonAskRule, ReasonDownloadedCode:
		return g, false
	}
	return g, e.Kind != Unknown && !e.vague
}
