package policy

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields expands words into arguments. Wildcards stay as they are, so that a
// verdict does not depend on which files exist.
func (w *walker) fields(words []*syntax.Word, st state) []string {
	x := expansion{walker: w, st: st}
	for _, word := range words {
		braced := *word // SplitBraces changes the word, and a loop walks it again
		if !w.splitBraces(&braced) {
			x.word(word.Parts)
			continue
		}
		for _, parts := range w.braces(braced.Parts) {
			x.word(parts)
		}
	}
	return x.done
}

// text expands a word without splitting it, as in an assignment.
func (w *walker) text(word *syntax.Word, st state) string {
	if word == nil {
		return ""
	}
	x := expansion{walker: w, st: st, whole: true}
	x.word(word.Parts)
	return first(x.done)
}

type expansion struct {
	*walker
	st      state
	whole   bool // no splitting into fields
	done    []string
	field   strings.Builder
	started bool // the field exists even if it is empty
}

func (x *expansion) write(text string) {
	if x.spend(len(text)) {
		x.field.WriteString(text)
		x.started = true
	}
}

func (x *expansion) endField() {
	if x.started {
		x.done = append(x.done, x.field.String())
	}
	x.field.Reset()
	x.started = false
}

// substitute adds the values of a variable or of a command's output.
func (x *expansion) substitute(values []string, quoted bool) {
	if x.whole {
		x.write(strings.Join(values, " "))
		return
	}
	separators := " \t\n"
	if ifs, ok := x.st.vars["IFS"]; ok && len(ifs.values) > 0 {
		separators = strings.ReplaceAll(ifs.values[0], hole, separators)
	}
	for i, value := range values {
		if i > 0 {
			x.endField()
		}
		for !quoted && x.steps >= 0 {
			end := strings.IndexAny(value, separators)
			if end < 0 {
				break
			}
			if end > 0 {
				x.write(value[:end])
			}
			x.endField()
			value = value[end+1:]
		}
		if quoted || value != "" {
			x.write(value)
		}
	}
}

func (x *expansion) word(parts []syntax.WordPart) {
	if len(parts) > 0 {
		if lit, ok := parts[0].(*syntax.Lit); ok {
			x.tilde(lit.Value)
			parts = parts[1:]
		}
	}
	x.parts(parts, false)
	x.endField()
}

// tilde adds the literal start of a word, expanding ~ there or after name=.
func (x *expansion) tilde(text string) {
	if name, value, ok := strings.Cut(text, "=~"); ok && syntax.ValidName(name) {
		x.write(name + "=")
		text = "~" + value
	}
	if user, ok := strings.CutPrefix(text, "~"); ok {
		user, _, _ = strings.Cut(user, "/")
		text = text[1+len(user):]
		switch user {
		case "":
			x.write(x.value(x.st, "HOME"))
		case "+":
			x.write(x.value(x.st, "PWD"))
		case "-":
			x.write(x.value(x.st, "OLDPWD"))
		case path.Base(x.home):
			x.write(x.home)
		case "root":
			x.write("/root")
		default:
			x.write("/home/" + user)
		}
	}
	if text != "" {
		x.write(unescape(text, false))
	}
}

func (x *expansion) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			x.write(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			if part.Dollar {
				x.write(interpretEscapes(part.Value))
			} else {
				x.write(part.Value)
			}
		case *syntax.DblQuoted:
			x.started = x.started || len(part.Parts) == 0
			x.parts(part.Parts, true)
		case *syntax.ParamExp:
			x.substitute(x.parameter(part, x.st), quoted)
		case *syntax.CmdSubst:
			out := x.subshell(x.st, func() outcome { return x.list(part.Stmts, x.st, opaque) }).out
			if len(part.Stmts) == 1 && part.Stmts[0].Cmd == nil {
				out = opaque // $(<file)
			}
			x.substitute([]string{strings.TrimRight(out.text, "\n")}, quoted)
		case *syntax.ProcSubst:
			name := "/dev/fd/" + strconv.Itoa(int(part.Pos().Offset())+10)
			x.written[name] = x.fork(x.st, func() outcome { return x.list(part.Stmts, x.st, opaque) }).out
			x.write(name)
		case *syntax.ArithmExp:
			if part.X != nil {
				x.expression(part.X, x.st)
			}
			x.write(someNumber)
		case *syntax.ExtGlob:
			if strings.ContainsAny(part.Pattern.Value, "$`") {
				x.unknown(ReasonDynamic, part.Pattern.Value)
			}
			x.write("*")
		default:
			x.write(hole)
		}
	}
}

// unescape removes the backslashes that the shell would.
func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// interpretEscapes reads \n, \x41 and the like, as $'...' and printf do.
func interpretEscapes(text string) string {
	var b strings.Builder
	for {
		plain, rest, found := strings.Cut(text, `\`)
		b.WriteString(plain)
		if !found || rest == "" {
			return b.String()
		}
		if char, _, tail, err := strconv.UnquoteChar(text[len(plain):], '\''); err == nil {
			b.WriteRune(char)
			text = tail
			continue
		}
		if strings.IndexByte("01234567xuUc", rest[0]) >= 0 {
			b.WriteString(hole) // a short form that may spell any character
		} else {
			b.WriteString(`\` + rest[:1])
		}
		text = rest[1:]
	}
}

func (w *walker) splitBraces(word *syntax.Word) bool {
	opened := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened > maxDepth {
		w.steps = -1
	}
	return opened > 0 && w.steps >= 0 && syntax.SplitBraces(word)
}

// braces expands a{b,c} into ab and ac. A sequence becomes a wildcard.
func (w *walker) braces(parts []syntax.WordPart) (words [][]syntax.WordPart) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && lit.Value == ""
	})
	for i, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok {
			continue
		}
		choices := brace.Elems
		if brace.Sequence {
			pattern := someNumber
			if _, err := strconv.Atoi(choices[0].Lit()); err != nil {
				pattern = "?"
			}
			choices = []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}}}
		}
		for _, choice := range choices {
			if w.spend(len(parts) * 16) {
				words = append(words, w.braces(slices.Concat(parts[:i], choice.Parts, parts[i+1:]))...)
			}
		}
		return words
	}
	return [][]syntax.WordPart{parts}
}
