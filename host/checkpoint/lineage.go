package checkpoint

import "slices"

// lineage is how a version of a path came about since a checkpoint.
type lineage struct {
	// users is the path without the agent's changes: the user's latest version, or the checkpoint's.
	users state
	// userMade says that the path came into being by the user's hand.
	userMade bool
}

// trace follows a path's changes since a checkpoint, and returns the lineage of its present version.
func trace(history []change) lineage {
	now := lineage{users: history[0].from}
	seen := map[state]lineage{history[0].from: now}
	touched := false // the last change was the agent's or a restore's
	for _, c := range history {
		earlier, known := seen[c.to]
		switch {
		case c.to.kind().hides(): // only lost from sight
			continue
		case c.by > 0 && known, c.from.kind().hides() && known && c.to != 0:
			now = earlier
		case c.from.kind().hides() && c.to != 0: // anyone may have written it while it was out of sight
			now = lineage{users: c.to, userMade: true}
		case c.by.isAgent() || c.by > 0:
			now.userMade = now.userMade && c.from != 0
		case c.to == 0 && (touched && !now.userMade || c.by == byEither): // bringing it back loses nobody's work
		default:
			now = lineage{users: c.to, userMade: now.userMade || c.from == 0}
		}
		seen[c.to], touched = now, c.by.isAgent() || c.by > 0
	}
	return now
}

// narrow leaves in a history only own's changes to be taken back: the rest become the user's.
// It reports false for a path that only other sessions and restores have changed.
func narrow(history []change, own actor) (relevant bool) {
	others := func(c change) bool { return c.by < byEither && c.by != own }
	involved := slices.ContainsFunc(history, func(c change) bool { return c.by < byUser && !others(c) })
	for i, c := range history {
		relevant = relevant || involved || c.by == byUser
		if others(c) || !involved {
			history[i].by = byUser
		}
	}
	return relevant
}
