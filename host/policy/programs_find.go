package policy

import (
	"slices"
	"strings"
)

const findTestsWithValue = "-path -ipath -wholename -regex -iregex -mtime -mmin -atime -amin -ctime -cmin -newer -newermt " +
	"-size -perm -user -group -uid -gid -links -inum -samefile -lname -fstype"

// A selection is what one branch of a find expression picks.
type selection struct {
	names    []string // any of these
	filtered bool     // by some other test
	shallow  bool
}

func (s selection) patterns(roots []string) (patterns []string) {
	for _, root := range roots {
		if !s.shallow {
			root += "/" + everything
		}
		for _, name := range s.names {
			patterns = append(patterns, root+"/"+name)
		}
		switch {
		case len(s.names) > 0:
		case s.filtered:
			patterns = append(patterns, strings.TrimSuffix(root, "/"+everything)+"/"+someFiles)
		default:
			patterns = append(patterns, strings.TrimSuffix(root, "/"+everything)+"/"+everything)
		}
	}
	return patterns
}

// find follows the expression far enough to know which names its actions get.
func find(c *call) {
	args := c.args
	for among(first(args), "-H -L -P -E -x") {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || among(arg, "( !") })
	if n < 0 {
		n = len(args)
	}
	c.operands, args = args[:n], args[n:]
	roots := c.operandsOr(".")
	c.touch(listing, roots...)

	var picked selection
	var printed []string
	var groups []selection // for each open parenthesis, what its finished branches pick
	negated, acted, formatted, pruned := false, false, false, false
	for ; len(args) > 0 && c.spend(len(roots)*(1+len(picked.names))*64); args = after(args, 1) {
		arg, value := args[0], first(args[1:])
		switch {
		case among(arg, "! -not"):
			negated = true
			continue
		case arg == "(":
			groups = append(groups, selection{shallow: negated})
		case among(arg, "-o -or , )") && len(groups) > 0:
			group := &groups[len(groups)-1]
			group.filtered = group.filtered || len(picked.names) == 0
			group.names, picked.names = append(group.names, picked.names...), nil
			if arg == ")" {
				if picked.filtered = true; !group.filtered && !group.shallow {
					picked.names = group.names
				}
				groups = groups[:len(groups)-1]
			}
		case among(arg, "-o -or ,"):
			if !pruned {
				printed = append(printed, picked.patterns(roots)...)
			}
			picked, pruned = selection{filtered: true, shallow: picked.shallow}, false
		case among(arg, "-name -iname") && !negated && !strings.Contains(value, "/"):
			if value != "*" {
				picked.names = []string{value}
			}
			args = args[1:]
		case among(arg, "-name -iname") || among(arg, findTestsWithValue):
			// Sparing a few names still takes nearly everything.
			picked.filtered, args = picked.filtered || !negated || !among(arg, "-name -iname -path -ipath"), args[1:]
		case among(arg, "-type -xtype -maxdepth -mindepth"):
			picked.shallow = picked.shallow || arg == "-maxdepth" && value == "1"
			picked.filtered = picked.filtered || value == "l"
			args = args[1:]
		case among(arg, "-empty -nouser -nogroup -executable"):
			picked.filtered = true
		case arg == "-prune":
			pruned = among(value, "-o -or")
		case among(arg, "-printf -ls"):
			formatted = true
		case among(arg, "-fprint -fprint0 -fprintf -fls"):
			c.touch(writing, value)
		case arg == "-delete":
			c.action = "find -delete"
			c.touch(deleting, picked.patterns(roots)...)
		case among(arg, "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(args, func(arg string) bool { return arg == ";" || arg == "+" })
			if end < 0 {
				end = len(args)
			}
			c.execEach(args[1:end], picked.patterns(roots), strings.HasSuffix(arg, "dir"))
			args, acted = args[end:], true
		case arg == hole:
			c.flag(ReasonDynamic)
		}
		negated = false
	}
	c.result.out = opaque
	if !acted && !formatted && c.steps >= 0 {
		c.result.out = pathStream(append(printed, picked.patterns(roots)...)...)
	}
}

// execEach judges a command for each pattern of files that takes the place of {}.
func (c *call) execEach(argv, patterns []string, inTheirFolder bool) {
	start := c.cwd
	for _, pattern := range patterns {
		if inTheirFolder {
			pattern = absolute(pattern, start)
			c.cwd = fixedPart(pattern)
		}
		c.exec(c.fillIn(argv, "{}", pattern))
	}
	c.cwd = start
}

func fd(c *call) {
	var argv []string
	if i := slices.IndexFunc(c.args, func(arg string) bool { return among(arg, "-x -X --exec --exec-batch") }); i >= 0 {
		c.args, argv = c.args[:i], c.args[i+1:]
	}
	program{values: "-e --extension -t --type -E --exclude -d --max-depth -S --size", dir: "--base-directory", does: looks}.apply(c)
	picked := selection{filtered: true}
	for _, extension := range c.all("-e --extension") {
		picked.names = append(picked.names, "*."+extension)
	}
	c.operands = append(after(c.operands, 1), c.all("--search-path")...)
	roots := c.operandsOr(".")
	if !c.spend(len(roots) * len(picked.names) * 64) {
		return
	}
	c.touch(listing, roots...)
	c.result.out = pathStream(picked.patterns(roots)...)
	if len(argv) > 0 {
		if !strings.Contains(strings.Join(argv, ""), "{") {
			argv = append(slices.Clip(argv), "{}")
		}
		for _, placeholder := range []string{"{.}", "{/}", "{//}", "{/.}"} {
			argv = c.fillIn(argv, placeholder, "{}")
		}
		c.execEach(argv, picked.patterns(roots), false)
	}
}
