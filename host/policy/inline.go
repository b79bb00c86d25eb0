package policy

import "strings"

// scanInline finds the forbidden effects that code in another language spells
// out plainly. Such code asks whatever is found.
func (c *call) scanInline(code string) {
	if !c.spend(len(code) * 4) {
		return
	}
	var bare strings.Builder // the code without its strings, comments and spaces
	for i := 0; i < len(code); i++ {
		switch char := code[i]; {
		case char == '#':
			i += len(delimited(code[i:], '\n'))
		case strings.HasPrefix(code[i:], `"""`), strings.HasPrefix(code[i:], "'''"):
			text, _, _ := strings.Cut(code[i+3:], code[i:i+3])
			i += len(text) + 5
		case char == '"' || char == '\'' || char == '`':
			text := delimited(code[i+1:], char)
			i += len(text) + 1
			if rest := strings.TrimLeft(code[min(i+1, len(code)):], " "); rest == "" || rest[0] == ',' || rest[0] == ')' && !fits(rest, ")+* ))+*") {
				c.inlineArgument(bare.String()[max(0, bare.Len()-64):], text)
			}
			bare.WriteByte('"')
		case char != ' ' && char != '\n' && char != '\t':
			bare.WriteByte(char)
		}
	}
	switch text := bare.String(); {
	case fits(text, "*forkwhilefork* *forkwhile1* *whileTrue:os.fork()* *while1:os.fork()* *loop{fork}* *while(1){fork*"):
		c.flag(ReasonForkBomb)
	case fits(text, "*rmtree(Path.home())* *rmtree(pathlib.Path.home())* *rmSync(os.homedir(),* *rm_rf(Dir.home)*"):
		c.touch(deletingTree, c.home)
	}
}

// inlineArgument judges a string by the call that it is passed to.
func (c *call) inlineArgument(before, text string) {
	switch {
	case fits(before, "*system( *system *execSync( *popen(") && !strings.Contains(text, "{"):
		c.shell(text, nil)
	case fits(before, "*rmtree( *rmSync( *rm_rf(") && isAbs(text):
		c.touch(deletingTree, text)
	case fits(before, "*rmtree(os.path.expanduser(") && text == "~":
		c.touch(deletingTree, c.home)
	}
}

// perl allows the one-liners that stand in for sed and grep.
func perl(c *call) {
	program{values: "-e -E", attached: "-i -M -m -I -F", does: looks}.apply(c)
	code := c.all("-e -E")
	switch {
	case len(code) == 0 || !c.has("-p -n") || c.has("-M -m") || !isPlainFilter(strings.Join(code, ";")):
		interpreter{"-e -E", "-I", "-c"}.apply(c)
	case c.has("-i"):
		writing.apply(c)
	default:
		reading.apply(c)
	}
}

// isPlainFilter reports whether Perl code only substitutes and prints matches.
func isPlainFilter(code string) bool {
	if fits(code, "*?{* *@{* *${* *[$* *{$* *"+hole+"*") {
		return false
	}
	for code != "" {
		delimiter, parts := byte('/'), 1
		if rest, ok := strings.CutPrefix(code, "print if /"); ok {
			code = rest
		} else if rest, ok := strings.CutPrefix(code, "print unless /"); ok {
			code = rest
		} else if rest, ok := strings.CutPrefix(code, "s{"); ok {
			pattern := delimited(rest, '}')
			if code, ok = strings.CutPrefix(rest[len(pattern):], "}{"); !ok || strings.Contains(pattern+delimited(code, '}'), "{") {
				return false
			}
			delimiter = '}'
		} else if len(code) >= 4 && code[0] == 's' && strings.ContainsAny(code[1:2], "/|#!,:~") {
			delimiter, parts, code = code[1], 2, code[2:]
		} else {
			return false
		}
		for range parts {
			code = code[min(len(delimited(code, delimiter))+1, len(code)):]
		}
		var flags string
		flags, code, _ = strings.Cut(code, ";")
		if code = strings.TrimLeft(code, "; \n"); strings.Trim(flags, "gimsx ") != "" {
			return false
		}
	}
	return true
}
