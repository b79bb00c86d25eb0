package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) list(stmts []*syntax.Stmt, st state, in stream) outcome {
	if !w.descend() {
		return unchanged(st)
	}
	defer w.ascend()
	o := unchanged(st)
	for i, stmt := range stmts {
		// set -e spares a failure in the middle of an && list.
		if st = o.ok; i > 0 && (!w.exitsOnError || !isSimple(stmts[i-1])) {
			st = w.either(o)
		}
		printed := o.out
		o = w.stmt(stmt, st, in)
		o.out = printed.then(o.out)
		w.spend(len(o.out.text) / 16)
	}
	return o
}

func isSimple(stmt *syntax.Stmt) bool {
	_, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && !stmt.Negated
}

func (w *walker) stmt(stmt *syntax.Stmt, st state, in stream) outcome {
	if !w.spend(0) {
		return unchanged(st)
	}
	in, files := w.redirect(stmt.Redirs, st, in)
	var o outcome
	if stmt.Background {
		o = w.fork(st, func() outcome { return w.command(stmt.Cmd, st, in) })
		o.ok = w.bind(st, "!", variable{values: []string{ownJob}})
		o.failed = o.ok
	} else {
		o = w.command(stmt.Cmd, st, in)
	}
	for _, file := range files {
		w.written[file.path] = file.before.then(o.out)
		if w.written[file.path].text == "" && (isIrreplaceable(file.path) || strings.Contains(path.Base(strings.ReplaceAll(file.path, someNumber, "")), "*")) {
			w.use(shredding, file.path, Effect{Action: ">"})
		}
	}
	if len(files) > 0 {
		o.out = stream{}
	}
	if stmt.Negated {
		o.ok, o.failed = o.failed, o.ok
	}
	return o
}

// subshell keeps a walk's changes of state from the rest of the script.
func (w *walker) subshell(st state, walk func() outcome) outcome {
	exits := w.exitsOnError
	w.exitsOnError = false
	out := walk().out
	w.exitsOnError = exits
	return outcome{st, st, out}
}

// fork is a subshell that runs beside its parent.
func (w *walker) fork(st state, walk func() outcome) outcome {
	w.forks++
	defer func() { w.forks-- }()
	return w.subshell(st, walk)
}

// tested walks a command whose status is looked at, where set -e does not apply.
func (w *walker) tested(walk func() outcome) outcome {
	exits := w.exitsOnError
	w.exitsOnError = false
	defer func() { w.exitsOnError = exits }()
	return walk()
}

func (w *walker) command(cmd syntax.Command, st state, in stream) outcome {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.simple(cmd, st, in)
	case *syntax.DeclClause:
		return unchanged(w.declare(cmd, st))
	case *syntax.BinaryCmd:
		return w.binary(cmd, st, in)
	case *syntax.Block:
		return w.list(cmd.Stmts, st, in)
	case *syntax.Subshell:
		return w.subshell(st, func() outcome { return w.list(cmd.Stmts, st, in) })
	case *syntax.IfClause:
		return w.ifClause(cmd, st, in)
	case *syntax.CaseClause:
		return w.caseClause(cmd, st, in)
	case *syntax.ForClause:
		return w.forClause(cmd, st, in)
	case *syntax.WhileClause:
		if spawnsForever(cmd) {
			w.add(Effect{Kind: System, Action: "while"}.because(ReasonForkBomb))
		}
		return w.repeat(st, func(st state) outcome {
			cond := w.tested(func() outcome { return w.list(cmd.Cond, st, in) })
			return w.list(cmd.Do, w.either(cond), in)
		})
	case *syntax.FuncDecl:
		if cmd.Name != nil && !slices.Contains(w.functions[cmd.Name.Value], cmd.Body) {
			w.functions[cmd.Name.Value] = append(w.functions[cmd.Name.Value], cmd.Body)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return w.stmt(cmd.Stmt, st, in)
		}
	case *syntax.CoprocClause:
		return w.fork(st, func() outcome { return w.stmt(cmd.Stmt, st, opaque) })
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		return unchanged(w.expression(cmd, st))
	default:
		w.unknown(ReasonUnparsed, "bash")
	}
	return unchanged(st)
}

// spawnsForever reports whether an endless loop does nothing but start jobs.
func spawnsForever(loop *syntax.WhileClause) bool {
	if len(loop.Cond) != 1 || len(loop.Do) == 0 || loop.Until || !isSimple(loop.Cond[0]) {
		return false
	}
	words := loop.Cond[0].Cmd.(*syntax.CallExpr).Args
	return len(words) == 1 && among(words[0].Lit(), "true :") &&
		!slices.ContainsFunc(loop.Do, func(stmt *syntax.Stmt) bool { return !stmt.Background })
}

func (w *walker) binary(cmd *syntax.BinaryCmd, st state, in stream) outcome {
	if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
		x := w.fork(st, func() outcome { return w.stmt(cmd.X, st, in) })
		return w.fork(st, func() outcome { return w.stmt(cmd.Y, st, x.out) })
	}
	x := w.tested(func() outcome { return w.stmt(cmd.X, st, in) })
	if cmd.Op == syntax.AndStmt {
		y := w.stmt(cmd.Y, x.ok, in)
		return outcome{y.ok, w.merge(y.failed, x.failed), x.out.then(y.out)}
	}
	y := w.stmt(cmd.Y, x.failed, in)
	if y.out.text != "" {
		x.out = x.out.or(y.out)
	}
	return outcome{w.merge(x.ok, y.ok), y.failed, x.out}
}

func (w *walker) ifClause(cmd *syntax.IfClause, st state, in stream) outcome {
	if len(cmd.Cond) == 0 {
		return w.list(cmd.Then, st, in)
	}
	cond := w.tested(func() outcome { return w.list(cmd.Cond, st, in) })
	taken, other := w.list(cmd.Then, cond.ok, in), unchanged(cond.failed)
	if cmd.Else != nil {
		other = w.ifClause(cmd.Else, cond.failed, in)
	}
	o := w.oneOf(taken, other)
	o.out = cond.out.then(o.out)
	return o
}

func (w *walker) caseClause(cmd *syntax.CaseClause, st state, in stream) outcome {
	w.text(cmd.Word, st)
	o := unchanged(st)
	for _, item := range cmd.Items {
		for _, pattern := range item.Patterns {
			w.text(pattern, st)
		}
		o = w.oneOf(o, w.list(item.Stmts, st, in))
		if item.Op != syntax.Break {
			st = w.either(o) // falls through
		}
	}
	return o
}

func (w *walker) forClause(cmd *syntax.ForClause, st state, in stream) outcome {
	loop, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		return w.repeat(w.expression(cmd.Loop, st), func(st state) outcome { return w.list(cmd.Do, st, in) })
	}
	items := w.lookup(st, "@").values
	if loop.InPos.IsValid() {
		items = w.fields(loop.Items, st)
	}
	if len(items) == 0 {
		items = []string{hole}
	}
	var out stream
	for _, item := range items {
		pass := func(st state) outcome { return w.list(cmd.Do, st, in) }
		st = w.assign(st, loop.Name.Value, variable{values: []string{item}})
		var o outcome
		if hasHole(item) || hasWildcard(item) {
			o = w.repeat(st, pass)
		} else {
			o = pass(st)
		}
		// A break may leave the loop after any pass.
		st, out = w.merge(w.either(o), st), out.then(o.out)
	}
	return outcome{st, st, out}
}

// repeat walks a body that runs any number of times. Whatever a pass changes
// is unknown in the next, so it soon settles.
func (w *walker) repeat(st state, body func(state) outcome) outcome {
	for {
		o := body(st)
		next := w.merge(st, w.either(o))
		if w.steps < 0 || len(next.dirs) == len(st.dirs) && sameValues(next.vars, st.vars) {
			return outcome{next, next, o.out}
		}
		st = next
	}
}

func sameValues(a, b map[string]variable) bool {
	for name, v := range a {
		if !slices.Equal(v.values, b[name].values) {
			return false
		}
	}
	return true
}

// expression walks a test or arithmetic for the commands inside it.
func (w *walker) expression(node syntax.Node, st state) state {
	assigned := func(target syntax.ArithmExpr) {
		if word, ok := target.(*syntax.Word); ok && word.Lit() != "" {
			st = w.assign(st, word.Lit(), variable{values: []string{someNumber}})
		}
	}
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word:
			w.checkSubscript(w.text(node, st))
			return false
		case *syntax.UnaryArithm:
			if node.Op == syntax.Inc || node.Op == syntax.Dec {
				assigned(node.X)
			}
		case *syntax.BinaryArithm:
			if among(node.Op.String(), "= += -= *= /=") {
				assigned(node.X)
			}
		}
		return node == nil || w.spend(0)
	})
	return st
}

// A frame is a function that is being walked.
type frame struct {
	name  string
	forks int
}

func (w *walker) callFunction(argv []string, st state, in stream) outcome {
	name := argv[0]
	if i := slices.IndexFunc(w.calling, func(f frame) bool { return f.name == name }); i >= 0 {
		if w.forks > w.calling[i].forks {
			w.add(Effect{Kind: System, Action: name}.because(ReasonForkBomb))
		} else {
			w.unknown(ReasonDynamic, name) // the arguments of deeper calls are not followed
		}
		return unchanged(st)
	}
	w.calling = append(w.calling, frame{name, w.forks})
	defer func() { w.calling = w.calling[:len(w.calling)-1] }()

	inside := w.bind(st, "@", variable{values: argv[1:]})
	o := unchanged(st.unreachable())
	for _, body := range w.functions[name] {
		next := w.list([]*syntax.Stmt{body}, inside, in)
		o = outcome{w.merge(next.ok, o.ok), w.merge(next.failed, o.failed), o.out.then(next.out)}
	}
	// The function may return before any of its changes, and its locals end with it.
	end := w.bind(w.merge(w.either(o), inside), "@", w.lookup(st, "@"))
	return outcome{end, end, o.out}
}
