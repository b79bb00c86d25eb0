package policy

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $name and ${name...}. A variable that is set nowhere is
// unknown rather than empty: the command's author expected a value.
func (w *walker) parameter(p *syntax.ParamExp, st state) []string {
	if p.Param == nil || !w.descend() {
		return []string{hole}
	}
	defer w.ascend()
	values := w.elements(p, st)
	value := strings.Join(values, " ")
	switch {
	case p.Length:
		return []string{someNumber}
	case p.Slice != nil:
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if bound != nil {
				w.expression(bound, st)
			}
		}
		value = hole
	case p.Repl != nil:
		value = replace(value, w.text(p.Repl.Orig, st), w.text(p.Repl.With, st), p.Repl.All)
	case p.Exp != nil:
		value = w.operate(p, value, len(values) > 0, w.text(p.Exp.Word, st))
	case len(values) > 0 && !p.Excl:
		return values
	default:
		if _, set := st.vars[p.Param.Value]; set && !p.Excl {
			return nil
		}
		value = hole
	}
	if p.Excl {
		value = hole
	}
	return []string{value}
}

func (w *walker) elements(p *syntax.ParamExp, st state) []string {
	name := p.Param.Value
	if n, err := strconv.Atoi(name); err == nil {
		if args := w.lookup(st, "@").values; n >= 1 && n <= len(args) {
			return args[n-1 : n]
		}
		return nil
	}
	if name == "@" || name == "*" {
		return w.lookup(st, "@").values
	}
	values := w.lookup(st, name).values
	if p.Index == nil {
		return values[:min(1, len(values))]
	}
	if index, ok := p.Index.(*syntax.Word); ok && among(index.Lit(), "@ *") {
		return values
	}
	w.expression(p.Index, st)
	return []string{hole}
}

func (w *walker) operate(p *syntax.ParamExp, value string, set bool, operand string) string {
	switch op := p.Exp.Op; op {
	case syntax.DefaultUnsetOrNull, syntax.AssignUnsetOrNull:
		if value == "" {
			return operand
		}
		return value
	case syntax.DefaultUnset, syntax.AssignUnset:
		if !set {
			return operand
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if set {
			return value
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if value != "" && !hasHole(value) {
			return operand
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if set {
			w.spend(len(value) * bytesPerStep / 8)
			return trim(value, operand, op)
		}
	case syntax.OtherParamOps:
		if operand == "P" { // expands as a prompt, which runs substitutions
			w.unknown(ReasonDynamic, "${"+p.Param.Value+"@P}")
		}
	}
	return hole
}

// trim removes a prefix or a suffix, as ${name#pattern} and ${name%pattern} do.
func trim(value, pattern string, op syntax.ParExpOperator) string {
	if hasHole(value+pattern) || strings.ContainsAny(pattern, `?[\`) || len(value) > maxPathBytes {
		return hole
	}
	prefix := op == syntax.RemSmallPrefix || op == syntax.RemLargePrefix
	largest := op == syntax.RemLargePrefix || op == syntax.RemLargeSuffix
	for n := range len(value) + 1 {
		if largest {
			n = len(value) - n
		}
		if prefix && matchStars(pattern, value[:n]) {
			return value[n:]
		}
		if rest := len(value) - n; !prefix && matchStars(pattern, value[rest:]) {
			return value[:rest]
		}
	}
	return value
}

// replace is ${name/old/new} for plain text.
func replace(value, old, with string, all bool) string {
	switch {
	case value == "" || old == "" || hasHole(old) || len(value)*len(with) > maxScriptBytes:
		return hole
	case hasWildcard(old) || strings.ContainsAny(old[:1], "#%"):
		if strings.Contains(with, "/") || isAbs(value) {
			return hole
		}
		return path.Dir(value) + "/" + hole // a renaming, near where it was
	case all:
		return strings.ReplaceAll(value, old, with)
	}
	return strings.Replace(value, old, with, 1)
}
