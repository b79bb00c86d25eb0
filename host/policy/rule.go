package policy

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Rule picks effects. Every key that is set must match.
type Rule struct {
	Command string `toml:"command"` // the first words of a simple command; * is any text
	Tool    string `toml:"tool"`    // a tool's name; * is any text
	Target  string `toml:"target"`  // a glob: absolute, from ~, or relative to the project
}

// Validate reports a rule that cannot do what its author meant.
func (r Rule) Validate() error {
	if strings.TrimSpace(r.Command+r.Tool+r.Target) == "" {
		return errors.New(`a rule needs a command, a tool or a target, such as command = "git push *"`)
	}
	if anyAmong(strings.Fields(r.Command), "| || && ; & > >> <") {
		return fmt.Errorf("command %q holds a shell operator, but a rule matches one simple command; write a rule for each", r.Command)
	}
	if !doublestar.ValidatePattern(filepath.ToSlash(r.Target)) {
		return fmt.Errorf("target %q is not a valid glob; close each [ and {", r.Target)
	}
	return nil
}

func (r Rule) String() string {
	var parts []string
	for _, key := range [][2]string{{"command", r.Command}, {"tool", r.Tool}, {"target", r.Target}} {
		if key[1] != "" {
			parts = append(parts, fmt.Sprintf("%s %q", key[0], key[1]))
		}
	}
	return strings.Join(parts, ", ")
}

// An invocation is one simple command, as rules see it.
type invocation struct {
	argv    []string
	verbs   string      // the program and its subcommands, without the options between them
	rest    []string    // the arguments after the verbs
	wrapper *invocation // the sudo, env or xargs that starts it
}

// matches reports whether a rule picks an effect. A wide match, for rules that
// restrict, also sees through a program's folder and its global options, so
// that "git push" catches "/usr/bin/git -C x push".
func (r Rule) matches(tool string, e Effect, p *places, wide bool) bool {
	return r != Rule{} &&
		(r.Tool == "" || matchStars(r.Tool, tool)) &&
		(r.Command == "" || r.matchesCommand(e.origin, wide)) &&
		(r.Target == "" || r.matchesTarget(e, p, wide))
}

func (r Rule) matchesCommand(in *invocation, wide bool) bool {
	pattern := strings.TrimSuffix(strings.Join(strings.Fields(r.Command), " "), " *") + " *"
	starts := func(program string, args []string) bool {
		return matchStars(pattern, program+" "+strings.Join(args, " ")+" ")
	}
	for ; in != nil; in = in.wrapper {
		if starts(in.argv[0], in.argv[1:]) ||
			wide && (starts(path.Base(in.argv[0]), in.argv[1:]) || starts(in.verbs, in.rest)) {
			return true
		}
	}
	return false
}

func (r Rule) matchesTarget(e Effect, p *places, wide bool) bool {
	if e.vague && !wide {
		return false
	}
	if !e.IsPath {
		// A command's arguments are no target in the sense of a rule.
		return e.origin == nil && e.Target != "" && matchStars(r.Target, e.Target)
	}
	root, pattern := p.project, filepath.ToSlash(r.Target)
	if within(pattern, "~") {
		root, pattern = p.home, below(pattern, "~")
	} else if isAbs(pattern) {
		root, pattern = splitRoot(pattern)
	}
	if root == "" {
		return false
	}
	// The root's own name may hold wildcard characters, so it stays out of the glob.
	base, pattern := doublestar.SplitPattern(pattern + "/**")
	base, target := p.follow(root+"/"+base), filepath.ToSlash(e.Target)
	if within(target, base) && (pattern == everything || matchGlob(pattern, below(target, base))) {
		return true
	}
	inside, above := overlap(target, base)
	return wide && pattern == everything && (inside || above && e.Kind == Delete)
}
