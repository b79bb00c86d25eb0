// Package gitignore matches paths against the rules of .gitignore files, as git does.
package gitignore

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// MaxFileBytes is how much of one file of rules is read.
const MaxFileBytes = 1 << 20

// rule is one line of a .gitignore.
type rule struct {
	base                           string // the rule's folder, with slashes and ending in one
	glob                           string
	tail                           string // what every match ends in, which spares most paths the glob
	negated, foldersOnly, anchored bool
}

// Rules are in rising order of precedence.
type Rules []rule

// With returns the rules followed by those in text, which apply below folder.
func (rules Rules) With(folder, text string) Rules {
	rules = slices.Clip(rules)
	base := strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
	for line := range strings.Lines(strings.TrimPrefix(text, "\xef\xbb\xbf")) {
		if r, ok := parse(base, strings.TrimRight(line, "\r\n")); ok {
			rules = append(rules, r)
		}
	}
	return rules
}

func parse(base, line string) (rule, bool) {
	glob := strings.TrimRight(line, " ")
	if glob == "" || glob[0] == '#' {
		return rule{}, false
	}
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	r := rule{base: base}
	glob, r.negated = strings.CutPrefix(glob, "!")
	glob, r.foldersOnly = strings.CutSuffix(glob, "/")
	r.anchored = strings.Contains(glob, "/")
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // to git it means the content, not the folder itself
	}
	r.glob = strings.TrimPrefix(glob, "/")
	r.tail = glob[strings.LastIndexAny(glob, `*?]\/`)+1:]
	if strings.ContainsAny(glob, "{}") { // plain characters to git
		r.glob = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(r.glob)
	}
	return r, doublestar.ValidatePattern(r.glob)
}

// Ignore reports whether the rules ignore path, which must lie below the folder of each.
// It does not look at path's parents: a walk never enters an ignored folder.
func (rules Rules) Ignore(path string, isFolder bool) bool {
	name := filepath.Base(path)
	path = filepath.ToSlash(path)
	for i := len(rules) - 1; i >= 0; i-- {
		r, subject := &rules[i], name
		if r.anchored {
			subject = path[len(r.base):]
		}
		if (isFolder || !r.foldersOnly) && strings.HasSuffix(subject, r.tail) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}
