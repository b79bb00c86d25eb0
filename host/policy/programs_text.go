package policy

import (
	"cmp"
	"path"
	"strings"
)

// textPrograms read files and print something about them.
func textPrograms() family {
	return family{
		"nl less more bat batcat wc paste join comm cmp column fold fmt expand unexpand rev pr look tsort od hexdump " +
			"strings file md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum " +
			"base64 base32 basenc zcat zless bzcat xzcat zstdcat zipinfo nm objdump readelf otool size ldd addr2line c++filt " +
			"javap identify ffprobe mediainfo pdfinfo csvlook csvcut csvstat xsv glow delta diffstat cloc tokei scc " +
			"envsubst gron hexyl lz4cat lzcat zipgrep bzgrep xzgrep zdiff pv b3sum sha3sum xxhsum dwarfdump llvm-nm llvm-objdump qsv csvjson": reading,
		"stat du dust tree realpath readlink namei getfacl lsattr": custom(describePaths),

		"head tail tac shuf":                program{values: "-n -c --lines --bytes", writes: "-o --output", abbreviated: true, does: when{"-c --bytes", reading, filters}},
		"sort":                              program{values: "-k -t -S -T", writes: "-o --output", commands: "--compress-program", abbreviated: true, does: filters},
		"uniq":                              program{values: "-f -s -w", does: both{custom(inputThenOutput), when{"-c", looks, filters}}},
		"cut":                               both{reading, custom(column)},
		"xxd":                               program{values: "-l -s -c -g", does: custom(inputThenOutput)},
		"iconv":                             program{values: "-f -t", writes: "-o --output", abbreviated: true, does: reading},
		"diff diff3 sdiff colordiff difft":  program{values: "-x -I -U -L --exclude --label", writes: "-o --output", abbreviated: true, does: readingTree},
		"tr":                                custom(tr),
		"grep egrep fgrep zgrep rg ag ack":  custom(grep),
		"sed gsed":                          program{values: "-e --expression -l", reads: "-f --file", attached: "-i", abbreviated: true, does: custom(sed)},
		"awk gawk mawk nawk":                program{values: "-F -v -i --include -e --source", reads: "-f --file", does: custom(awk)},
		"jq gojq jaq":                       program{values: "--indent", reads: "-f --from-file", does: when{"-f --from-file", reading, skip{1, reading}}},
		"yq":                                when{"-i --inplace --in-place", custom(yqInPlace), reading},
		"sd":                                skip{2, writing},
		"xmllint":                           program{values: "--xpath", writes: "-o --output", words: true, does: reading},
		"dirname basename":                  custom(splitPath),
		"seq nproc":                         prints(someNumber),
		"date":                              program{values: "-d --date -r", attached: "-I", does: when{"-s --set", ReasonSystemChange, custom(date)}},
		"find gfind":                        custom(find),
		"fd fdfind":                         custom(fd),
		"expr bc dc factor cal yes numfmt":  looks,
		"man info apropos whatis tldr tput": program{commands: "-P --pager", does: looks},
	}
}

func describePaths(c *call) {
	switch c.action {
	case "tree":
		program{values: "-L -I -P", writes: "-o", does: listing}.apply(c)
	case "realpath", "readlink":
		listing.apply(c)
		if len(c.operands) == 1 && (c.action == "realpath" && len(c.options) == 0 || c.has("-f -m -e")) {
			c.print(c.follow(c.abs(c.operands[0])) + "\n")
		}
	default:
		listing.apply(c)
	}
}

func splitPath(c *call) {
	name := strings.TrimSuffix(first(c.operands), "/")
	switch {
	case name == "" || len(c.options) > 0 || hasHole(name):
	case c.action == "dirname":
		c.print(path.Dir(name) + "\n")
	default:
		c.print(strings.TrimSuffix(path.Base(name), first(after(c.operands, 1))) + "\n")
	}
}

func date(c *call) {
	if format := first(c.operands); strings.HasPrefix(format, "+%") && !strings.ContainsAny(format, "/ ") {
		c.print(someNumber)
	}
}

// column picks the names out of git's list of changed files.
func column(c *call) {
	if c.in == pathStream(someFiles) {
		c.result.out = c.in
	}
}

func tr(c *call) {
	if c.in.paths && len(c.operands) == 2 && among(c.operands[0], `\n \0`) && !strings.Contains(c.operands[1], "/") {
		c.result.out = c.in
	}
}

func grep(c *call) {
	p := program{
		values: "-e --regexp -m --max-count -A -B -C --context --include --exclude --exclude-dir -d",
		reads:  "-f --file",
		does:   custom(search),
	}
	if c.action == "rg" {
		p.values += " -g --glob --iglob -t --type -T --type-not -r --replace -j -M --max-depth --sort --color"
		p.commands = "--pre --hostname-bin"
	}
	p.apply(c)
}

func search(c *call) {
	if !c.has("-e --regexp -f --file --files") {
		c.operands = after(c.operands, 1)
	}
	recursive := c.has("-r -R --recursive --dereference-recursive -d") ||
		among(c.action, "rg ag ack") && (len(c.operands) > 0 || c.in.text == "")
	names := c.operands
	switch {
	case recursive:
		names = nil
		c.touch(readingTree, c.operandsOr(".")...)
		for _, root := range c.operandsOr(".") {
			names = append(names, root+"/"+someFiles)
		}
	case c.has("-o -c -n -b -H --only-matching --count"):
		reading.apply(c)
	default:
		filters.apply(c)
	}
	if c.has("-l -L --files --files-with-matches --files-without-match") && len(names) > 0 {
		c.result.out = pathStream(names...)
	}
}

func yqInPlace(c *call) {
	if among(first(c.operands), "e eval ea eval-all") {
		c.operands = c.operands[1:]
	}
	c.touch(writing, after(c.operands, 1)...)
}

func awk(c *call) {
	source := strings.Join(c.all("-e --source"), "\n")
	if source == "" && !c.has("-f --file") {
		source, c.operands = first(c.operands), after(c.operands, 1)
	}
	for _, file := range c.all("-f --file") {
		c.runFile(file, "awk")
	}
	if among(strings.ReplaceAll(source, " ", ""), "{print$2} {print$NF}") {
		column(c)
	}
	if awkReachesOut(source) {
		c.flag(ReasonInlineCode)
	}
	if strings.HasPrefix(c.get("-i --include"), "inplace") {
		writing.apply(c)
	}
	reading.apply(c)
}

// awkReachesOut reports whether an awk program may run a command or open a file.
func awkReachesOut(source string) bool {
	source = strings.NewReplacer(`"/dev/stderr"`, "", `"/dev/stdout"`, "").Replace(source)
	printing, parens, previous := false, 0, byte('{')
	for i := 0; i < len(source); i++ {
		switch char, rest := source[i], source[i:]; {
		case char == '"', char == '/' && strings.IndexByte("{}(,;~!&|=\n", previous) >= 0:
			i += len(delimited(rest[1:], char)) + 1
		case char == '#':
			i += len(delimited(rest[1:], '\n'))
		case strings.HasPrefix(rest, "||"):
			i++
		case char == '|', char == '@', strings.HasPrefix(rest, "system"), i == 0 && char == hole[0]:
			return true
		case strings.HasPrefix(rest, "getline") && strings.Contains(rest[:min(len(rest), 32)], "<"):
			return true
		case char == '>' && printing && parens == 0:
			if next := strings.TrimLeft(rest, "> "); next != "" && next[0] != '}' && next[0] != ';' {
				return true
			}
		case strings.HasPrefix(rest, "print"):
			printing, parens = true, 0
		case char == '(':
			parens++
		case char == ')':
			parens--
		case char == ';', char == '}', char == '\n' && previous != ',':
			printing = false
		}
		if i < len(source) && source[i] != ' ' {
			previous = source[i]
		}
	}
	return false
}

// delimited returns the text before the first end that no backslash escapes.
func delimited(text string, end byte) string {
	for i := 0; i < len(text); i++ {
		if text[i] == end {
			return text[:i]
		}
		if text[i] == '\\' {
			i++
		}
	}
	return text
}

func sed(c *call) {
	scripts := c.all("-e --expression")
	if first(c.operands) == "" {
		c.operands = after(c.operands, 1) // BSD's -i ''
	}
	if len(scripts) == 0 && !c.has("-f --file") {
		scripts, c.operands = []string{first(c.operands)}, after(c.operands, 1)
	}
	for _, file := range c.all("-f --file") {
		c.runFile(file, "sed")
	}
	c.sedScript(strings.Join(scripts, "\n"))
	if c.has("-i --in-place") {
		writing.apply(c)
	} else {
		reading.apply(c)
	}
}

// sedScript finds the commands that reach beyond sed's input: e, r and w.
func (c *call) sedScript(script string) {
	upTo := func(end byte) string {
		text := delimited(script, end)
		script = script[min(len(text)+1, len(script)):]
		return text
	}
	for script != "" {
		command := script[0]
		script = script[1:]
		switch command {
		case '/':
			upTo('/')
		case '\\', 's', 'y':
			delimiter := cmp.Or(script, "/")[0]
			upTo(delimiter)
			upTo(delimiter)
			if command != '\\' {
				upTo(delimiter)
				script = strings.TrimLeft(script, "gpiImM0123456789")
			}
		case 'a', 'i', 'c', '#':
			upTo('\n')
		case ':', 'b', 't', 'T':
			script = script[strings.IndexAny(script+";", ";\n"):]
			c.spend(len(script))
		case 'r', 'R':
			c.touch(reading, strings.TrimSpace(upTo('\n')))
		case 'w', 'W':
			c.touch(writing, strings.TrimSpace(upTo('\n')))
		case 'e':
			c.flag(ReasonInlineCode)
			return
		}
		if c.steps < 0 {
			return
		}
	}
}
