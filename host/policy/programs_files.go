package policy

import (
	"cmp"
	"path"
	"strings"
)

// filePrograms make, move and remove files.
func filePrograms() family {
	copying := "-S --suffix -t --target-directory"
	return family{
		"ls dir vdir exa eza lsd":        program{values: "-I --ignore -w", does: custom(ls)},
		"cat":                            custom(cat),
		"touch":                          program{values: "-d --date -t -r --reference", does: writing},
		"mkdir":                          program{values: "-m --mode", does: custom(mkdir)},
		"mkfifo":                         program{values: "-m --mode", does: writing},
		"rmdir":                          custom(rmdir),
		"rm unlink":                      program{abbreviated: true, does: custom(rm)},
		"rimraf del-cli trash trash-put": deletingTree,
		"shred srm wipe":                 program{values: "-n --iterations -s --size", does: when{"-r", deletingTree, shredding}},
		"truncate":                       program{values: "-s --size -r --reference", does: shredding},
		"fallocate":                      program{values: "-l --length -o --offset", does: writing},
		"cp":                             program{values: copying, abbreviated: true, does: custom(cp)},
		"mv":                             program{values: copying, abbreviated: true, does: custom(mv)},
		"ln link":                        program{values: copying, abbreviated: true, does: custom(ln)},
		"install":                        program{values: copying + " -m --mode -o --owner -g --group", does: when{"-d", writing, custom(cp)}},
		"rename":                         skip{1, writing},
		"tee sponge":                     custom(tee),
		"dd dcfldd dc3dd":                custom(dd),
		"chmod":                          custom(chmod),
		"chown chgrp":                    both{ReasonPermissions, skip{1, custom(changeTree)}},
		"chattr setfacl setcap":          ReasonPermissions,
		"mktemp":                         program{values: "-p --suffix", does: custom(mktemp)},
		"split csplit":                   program{values: "-a -b -C -l -n", does: custom(inputThenOutput)},
		"dos2unix unix2dos strip":        writing,
		"patch":                          program{values: "-p -F", reads: "-i --input", writes: "-o --output -r", dir: "-d --directory", does: both{edits, writing}},

		"sleep sync clear": prints(""),
	}
}

func ls(c *call) {
	c.touch(listing, c.operandsOr(".")...)
	if dir := c.follow(c.abs(first(c.operands))); len(c.operands) == 0 || dir == c.home || dir == "/" {
		c.result.out = pathStream("*")
	} else if !c.has("-l") && hasWildcard(c.operands[0]) {
		c.result.out = pathStream(c.operands...)
	}
}

func cat(c *call) {
	c.touch(reading, c.operands...)
	var out stream
	for _, name := range c.operandsOr("-") {
		if name == "-" {
			out = out.then(c.in)
		} else {
			out = out.then(c.content(c.follow(c.abs(name))))
		}
		c.spend(len(out.text))
	}
	if len(c.options) == 0 {
		c.result.out = out
	}
}

func rm(c *call) {
	c.print("")
	if !c.has("-r -R --recursive") {
		c.touch(deleting, c.operands...)
		return
	}
	c.action += " -r"
	c.touch(deletingTree, c.operands...)
}

// transfers calls each with every source of a cp, mv or ln and where it lands.
func (c *call) transfers(each func(source, landing string)) {
	sources, target := c.operands, c.get("-t --target-directory")
	intoFolder := target != ""
	if !intoFolder {
		if len(sources) == 0 {
			return
		}
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
		if len(sources) == 0 { // ln with one operand, or operands that are not known
			sources, target = []string{target}, "."
			if hasHole(sources[0]) {
				target = hole
			}
		}
		real := c.follow(c.abs(target))
		intoFolder = len(sources) > 1 || strings.HasSuffix(target, "/") || hasWildcard(sources[0]) ||
			!c.has("-T -n --no-target-directory") && (real == c.project || real == c.home || c.isDir(real))
	}
	for _, source := range sources {
		if intoFolder {
			each(source, inside(target, source))
		} else {
			each(source, target)
		}
	}
}

// carry remembers that a file now holds another's content.
func (c *call) carry(source, landing string) {
	from := c.follow(c.abs(source))
	content, known := c.written[from]
	if !known && c.inProject(from) {
		content = built
	} else if !known {
		content = opaque
	}
	c.written[c.follow(c.abs(landing))] = content
}

func cp(c *call) {
	if c.has("-s -l --symbolic-link --link") {
		ln(c)
		return
	}
	c.transfers(func(source, landing string) {
		c.touch(readingTree, source)
		if among(source, "/dev/null /dev/zero") {
			c.touch(shredding, landing)
		}
		c.touch(writing, landing)
		c.carry(source, landing)
	})
}

func mv(c *call) {
	c.transfers(func(source, landing string) {
		if within(c.abs(landing), "/dev/null") {
			c.touch(deletingTree, source)
		}
		c.touch(moving, source)
		c.touch(linking, landing)
		// Temp is emptied without notice, and no checkpoint covers it.
		if from := c.followParent(c.abs(source)); c.inProject(from) && c.inTemp(c.follow(c.abs(landing))) && !c.isDisposable(from) {
			c.flag(ReasonWriteOutside)
		}
		c.carry(source, landing)
	})
}

func ln(c *call) {
	c.transfers(func(source, landing string) {
		c.touch(linking, landing)
		link := c.followParent(c.abs(landing))
		if c.has("-s --symbolic --symbolic-link") && !c.has("-r --relative") {
			source = absolute(source, path.Dir(link))
		} else if !c.has("-r --relative") {
			c.touch(writing, source) // a hard link is the file itself
		}
		c.touch(reading, source)
		c.links[link] = c.abs(source)
	})
}

func tee(c *call) {
	for _, name := range c.operands {
		content := c.in
		if c.has("-a --append") {
			content = c.content(c.follow(c.abs(name))).then(content)
		}
		c.save(name, content)
	}
	c.result.out = c.in
}

func dd(c *call) {
	for _, operand := range c.operands {
		if name, ok := strings.CutPrefix(operand, "if="); ok {
			c.touch(reading, name)
		} else if name, ok := strings.CutPrefix(operand, "of="); ok {
			c.save(name, opaque)
			if !fits(name, harmlessDevices) && anyAmong(c.operands, "if=/dev/zero if=/dev/null if=/dev/urandom if=/dev/random") {
				c.touch(shredding, name)
			}
		} else if hasHole(operand) && !strings.Contains(operand, "=") {
			c.flag(ReasonDynamic)
		}
	}
}

func chmod(c *call) {
	mode := ""
	for _, arg := range c.args {
		if len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "rwxX") == "" {
			mode = arg // looks like an option
		}
	}
	if mode == "" && !c.has("--reference") {
		mode, c.operands = first(c.operands), after(c.operands, 1)
	}
	if isLooseMode(mode) || c.has("-R --recursive") && among(mode, "0 000 0000 a-rwx") {
		c.flag(ReasonPermissions)
	}
	changeTree(c)
}

// isLooseMode reports whether a mode lets everyone write, or sets a user or group id.
func isLooseMode(mode string) bool {
	if mode != "" && strings.Trim(mode, "01234567") == "" {
		return strings.ContainsAny(mode[len(mode)-1:], "2367") || len(mode) == 4 && mode[0] > '1'
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if i := strings.IndexAny(clause, "+="); i >= 0 {
			who, rights := clause[:i], clause[i:]
			if strings.Contains(rights, "s") || strings.Contains(rights, "w") && strings.ContainsAny(who, "oa") {
				return true
			}
		}
	}
	return hasHole(mode)
}

// changeTree judges a change of modes or owners, which ruins a system if it
// starts at the root.
func changeTree(c *call) {
	c.touch(writing, c.operands...)
	for _, name := range c.operands {
		if c.has("-R --recursive") && among(c.follow(c.abs(name)), "/ /*") {
			c.flag(ReasonWipeSystem)
		}
	}
}

func mktemp(c *call) {
	name := cmp.Or(first(c.operands), "tmp.XXXXXXXXXX")
	if len(c.operands) == 0 || c.has("-t -p --tmpdir") {
		name = cmp.Or(c.get("-p --tmpdir"), c.value(c.st, "TMPDIR")) + "/" + name
	}
	if c.inTemp(c.follow(c.abs(name))) {
		manages.apply(c)
	} else {
		c.touch(writing, name)
	}
	if real := c.follow(c.abs(name)); c.isWorkspace(real) && !hasHole(real) && strings.Contains(path.Base(real), "XXX") {
		c.scratch = append(c.scratch, real)
	}
	c.print(name + "\n")
}

// inputThenOutput reads the first operand and writes the second.
func inputThenOutput(c *call) {
	c.touch(reading, first(c.operands))
	if len(c.operands) > 1 {
		c.save(c.operands[1], opaque)
	} else if among(c.action, "split csplit") {
		edits.apply(c)
	}
}
