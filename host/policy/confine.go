package policy

import (
	"path/filepath"
	"slices"
	"strings"
)

// Confinement is how an allowed call's sandbox differs from the usual one.
// Its paths need not exist yet.
type Confinement struct {
	Off         bool     // run as the user
	Write, Read []string // more paths, each with what lies below it
	Sockets     bool     // a program needs a Unix socket, such as ssh-agent's or Docker's
}

// confine widens the sandbox by what the effects need. covered says which of
// them the user has allowed with a rule or a grant.
func confine(effects []Effect, covered []bool, s Scope) Confinement {
	var c Confinement
	var credentials []string
	var needsRights, uncoveredChange, uncoveredCode bool
	p := newPlaces(s)
	for i, e := range effects {
		needsRights = needsRights || covered[i] && e.exceedsPaths()
		uncoveredChange = uncoveredChange || !covered[i] && e.Kind != Read
		uncoveredCode = uncoveredCode || !covered[i] && e.Kind == Run
		if e.needs != nil {
			credentials = append(credentials, strings.Fields(e.needs.credentials)...)
			c.Sockets = c.Sockets || e.needs.sockets
		}
		if !e.IsPath || e.vague {
			continue
		}
		target := filepath.ToSlash(e.Target)
		switch fixed := p.native(fixedPart(target)); {
		case e.Kind == Read || e.Kind == Run:
			if e.Reason == ReasonCredentials {
				c.Read = append(c.Read, fixed)
			}
		case e.Reason == ReasonCredentials || !p.inProject(target):
			c.Write = append(c.Write, fixed)
		}
	}
	if needsRights && !uncoveredChange {
		return Confinement{Off: true}
	}
	if uncoveredCode {
		c.Sockets = false
	} else {
		c.Read = append(c.Read, p.withTargets(p.fromHome(credentials))...)
	}
	slices.Sort(c.Read)
	slices.Sort(c.Write)
	c.Read, c.Write = slices.Compact(c.Read), slices.Compact(c.Write)
	return c
}

// exceedsPaths reports whether an effect needs rights that no list of paths
// can give.
func (e Effect) exceedsPaths() bool {
	switch e.Reason {
	case "", ReasonDiscardWork, ReasonExecuteCode, ReasonInlineCode, ReasonEnvironment, ReasonDynamic, ReasonUnseenCode:
		return false
	}
	return !e.IsPath
}
