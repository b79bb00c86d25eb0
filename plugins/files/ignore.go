package files

import (
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sidecar/sidecar/sdk"
)

const maxIgnoreFileBytes = 1 << 20

// ignoreRule is one line of a .gitignore.
type ignoreRule struct {
	base                           string // the rule's folder, with slashes and ending in one
	glob                           string
	negated, foldersOnly, anchored bool
}

// ignoreRules are in rising order of precedence.
type ignoreRules []ignoreRule

// with adds the rules of a file, if it can be read, that apply below folder.
func (rules ignoreRules) with(folder, name string) ignoreRules {
	file, _, err := openJudged(filepath.Join(folder, name))
	if err != nil {
		return rules
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFileBytes))
	return rules.parse(folder, data)
}

func (rules ignoreRules) parse(folder string, data []byte) ignoreRules {
	rules = slices.Clip(rules)
	base := strings.TrimSuffix(filepath.ToSlash(folder), "/") + "/"
	for line := range strings.Lines(charsetOf(data).decode(data)) {
		if rule, ok := parseIgnoreRule(base, strings.TrimRight(line, "\r\n")); ok {
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseIgnoreRule(base, line string) (ignoreRule, bool) {
	glob := strings.TrimRight(line, " ")
	if glob == "" || glob[0] == '#' {
		return ignoreRule{}, false
	}
	if strings.HasSuffix(glob, `\`) && glob != line {
		glob += " "
	}
	rule := ignoreRule{base: base}
	glob, rule.negated = strings.CutPrefix(glob, "!")
	glob, rule.foldersOnly = strings.CutSuffix(glob, "/")
	rule.anchored = strings.Contains(glob, "/")
	if strings.HasSuffix(glob, "/**") {
		glob += "/*" // to git it means the content, not the folder itself
	}
	rule.glob = strings.TrimPrefix(glob, "/")
	if strings.ContainsAny(glob, "{}") { // plain characters to git
		rule.glob = strings.NewReplacer(`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(rule.glob)
	}
	return rule, doublestar.ValidatePattern(rule.glob)
}

func (rules ignoreRules) ignore(path string, isFolder bool) bool {
	name := filepath.Base(path)
	path = filepath.ToSlash(path)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = path[len(rule.base):]
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}

// repositoryRules start a repository afresh: an outer one's rules do not reach into it.
func repositoryRules(root string) ignoreRules {
	return ignoreRules{}.with(root, filepath.Join(".git", "info", "exclude"))
}

// inheritedRules returns the rules that reach folder from above it in its repository.
// An ignored folder inherits none, since it was asked for by name.
func inheritedRules(folder string) (rules ignoreRules, inRepository bool) {
	if _, err := statFollowing(filepath.Join(folder, ".git")); err == nil {
		return repositoryRules(folder), true
	}
	parent := filepath.Dir(folder)
	if parent == folder {
		return nil, false
	}
	if rules, inRepository = inheritedRules(parent); !inRepository {
		return nil, false
	}
	if rules = rules.with(parent, ".gitignore"); rules.ignore(folder, true) {
		return nil, true
	}
	return rules, true
}

// credentials are known by identity, so that another spelling or a link does not reveal one.
type credentials struct {
	files []fs.FileInfo
	// scratch is the session's own folder, which may lie in the host's home.
	scratch fs.FileInfo
}

func credentialsOf(call *sdk.Call) credentials {
	var c credentials
	for _, path := range call.Credentials {
		if info, err := statFollowing(path); err == nil {
			c.files = append(c.files, info)
		}
	}
	c.scratch, _ = statFollowing(call.ScratchDir) // may not exist
	return c
}

func (c credentials) include(entry fs.FileInfo) bool {
	return slices.ContainsFunc(c.files, func(file fs.FileInfo) bool { return sameFile(file, entry) })
}

// cover reports whether path is a credential or lies in one.
func (c credentials) cover(path string) bool {
	if info, err := statFollowing(path); err == nil {
		if c.include(info) {
			return true
		}
		if sameFile(info, c.scratch) {
			return false
		}
	}
	parent := filepath.Dir(path)
	return parent != path && c.cover(parent)
}
