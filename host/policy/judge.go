package policy

import (
	"cmp"
	"slices"
)

// Mode is how much a session asks. The zero value is ModeRisk.
type Mode string

const (
	ModeReadOnly Mode = "read-only" // blocks whatever may change something
	ModeAsk      Mode = "ask"       // asks about everything
	ModeRisk     Mode = "risk"      // asks about what is risky
	ModeYolo     Mode = "yolo"      // asks about nothing
)

// Rules is what the user has decided beforehand.
type Rules struct {
	Mode             Mode
	Deny, Ask, Allow []Rule
	Grants           []Grant
}

// A Judgement is the verdict on one call, with its grounds.
type Judgement struct {
	Verdict Verdict
	By      string      // "policy", "yolo", "mode", "rule: <rule>" or "grant: <grant>"
	Flagged []Effect    // what makes it ask or block, each with a Reason; empty only for Allow
	Grants  []Grant     // what a lasting answer would store; nil if only this once can be offered
	Sandbox Confinement // for an allowed call
}

// Judge decides a call. In order: forbidden effects, deny rules, the read-only
// and yolo modes, ask rules, allow rules and grants, the built-in verdicts.
func Judge(tool string, a Analysis, s Scope, r Rules) Judgement {
	j := judge{tool: tool, scope: s, rules: r}
	if len(r.Deny)+len(r.Ask)+len(r.Allow) > 0 {
		j.places = newPlaces(s)
	}
	effects := a.Effects
	if len(effects) == 0 {
		effects = []Effect{{Kind: Read, Action: tool}} // for rules that name the tool
		if r.Mode == ModeAsk {
			j.rules.Mode = ModeRisk
		}
	}
	if blocked, ok := j.block(effects); ok {
		return blocked
	}
	if r.Mode == ModeYolo {
		return Judgement{By: "yolo", Sandbox: Confinement{Off: true}}
	}
	return j.weigh(effects)
}

type judge struct {
	tool   string
	scope  Scope
	rules  Rules
	places *places // only when there are rules
}

func (j judge) block(effects []Effect) (Judgement, bool) {
	var forbidden, denied, changes flags
	for _, e := range effects {
		if e.Verdict == Block {
			forbidden.add(e, "policy")
		} else if by := j.ruleFor(e, j.rules.Deny, true); by != "" {
			denied.add(e.because(ReasonDenyRule), by)
		} else if j.rules.Mode == ModeReadOnly && e.mayChange() {
			changes.add(e.because(ReasonReadOnlyMode), "mode")
		}
	}
	for _, f := range []flags{forbidden, denied, changes} {
		if len(f.effects) > 0 {
			return Judgement{Verdict: Block, By: f.by, Flagged: f.effects}, true
		}
	}
	return Judgement{}, false
}

func (j judge) weigh(effects []Effect) Judgement {
	var asked flags
	var allowedBy string
	covered := make([]bool, len(effects))
	for i, e := range effects {
		by := "policy"
		if rule := j.ruleFor(e, j.rules.Ask, true); rule != "" {
			asked.add(e.because(ReasonAskRule), rule)
			continue
		}
		if e.Verdict == Allow && j.rules.Mode == ModeAsk {
			e, by = e.because(ReasonAskMode), "mode"
		}
		cover := j.cover(e)
		covered[i] = cover != ""
		if e.Verdict == Ask && cover == "" {
			asked.add(e, by)
		} else if e.Verdict == Ask {
			allowedBy = cmp.Or(allowedBy, cover)
		}
	}
	if len(asked.effects) > 0 {
		return Judgement{Verdict: Ask, By: asked.by, Flagged: asked.effects, Grants: j.offer(asked.effects)}
	}
	return Judgement{By: cmp.Or(allowedBy, "policy"), Sandbox: confine(effects, covered, j.scope)}
}

// cover names the allow rule or the grant that covers an effect, if any.
func (j judge) cover(e Effect) string {
	// What was not read may hold a command that a deny rule names.
	unread := e.Reason == ReasonTooComplex || e.Reason == ReasonUnparsed
	if e.Reason == ReasonUnconfined || unread {
		return ""
	}
	if by := j.ruleFor(e, j.rules.Allow, false); by != "" {
		return by
	}
	if g, ok := grantFor(e, j.scope); ok && slices.Contains(j.rules.Grants, g) {
		return "grant: " + g.Describe()
	}
	return ""
}

func (j judge) ruleFor(e Effect, rules []Rule, wide bool) string {
	for _, rule := range rules {
		if rule.matches(j.tool, e, j.places, wide) {
			return "rule: " + rule.String()
		}
	}
	return ""
}

func (j judge) offer(flagged []Effect) (grants []Grant) {
	for _, e := range flagged {
		g, ok := grantFor(e, j.scope)
		if !ok {
			return nil
		}
		grants = append(grants, g)
	}
	return grants
}

// flags collects distinct effects, and who flagged the first.
type flags struct {
	effects []Effect
	seen    map[Effect]bool
	by      string
}

func (f *flags) add(e Effect, by string) {
	if f.seen == nil {
		f.seen, f.by = map[Effect]bool{}, by
	}
	if e = e.bare(); !f.seen[e] {
		f.seen[e] = true
		f.effects = append(f.effects, e)
	}
}
