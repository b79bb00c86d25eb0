package policy

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A command beyond one of these limits asks.
const (
	maxScriptBytes = 256 << 10
	maxDepth       = 64     // commands inside commands
	maxSteps       = 20_000 // statements, words and paths, counting each pass of a loop
	bytesPerStep   = 256    // long text costs steps too
	maxParseFrames = 2_000
)

// Command analyses a bash script. The result has at least one effect.
func Command(script string, s Scope) Analysis {
	w := &walker{
		places:      newPlaces(s),
		steps:       maxSteps,
		seen:        map[Effect]bool{},
		invocations: map[invocationKey]*invocation{},
		functions:   map[string][]*syntax.Stmt{},
		written:     map[string]stream{},
		located:     map[string]string{},
	}
	end := w.script(script, state{dirs: []string{w.dir}}, stream{})
	if w.steps < 0 {
		w.add(Effect{Kind: Unknown, Action: "bash"}.because(ReasonTooComplex))
	}
	if len(w.effects) == 0 {
		w.add(Effect{Kind: Read, Action: "bash"})
	}
	slices.Sort(w.programs)
	return Analysis{Effects: w.effects, Programs: slices.Compact(w.programs), After: w.scopeAfter(end.ok)}
}

// A walker follows a script as bash would, and notes effects instead of
// having them.
type walker struct {
	*places
	effects  []Effect
	programs []string
	removals []string // paths deleted or moved away, in order
	scratch  []string // what mktemp has made

	steps, depth int
	forks        int  // pipelines and background jobs around the current statement
	exitsOnError bool // set -e is on, and applies to the current statement
	calling      []frame

	seen        map[Effect]bool
	invocations map[invocationKey]*invocation
	functions   map[string][]*syntax.Stmt // every definition, since any may be the one in force
	written     map[string]stream         // what the script itself has put in files
	located     map[string]string         // searches of PATH
}

func (w *walker) add(e Effect) {
	if !w.seen[e] {
		w.seen[e] = true
		w.effects = append(w.effects, e)
	}
}

// unknown notes something that cannot be judged.
func (w *walker) unknown(reason Reason, what string) {
	w.add(Effect{Kind: Unknown, Action: showHoles(what)}.because(reason))
}

// spend pays for one step on some bytes of text, and reports whether the walk
// may go on.
func (w *walker) spend(bytes int) bool {
	w.steps -= 1 + bytes/bytesPerStep
	return w.steps >= 0
}

// descend enters a nested command. If it succeeds, the caller must ascend.
func (w *walker) descend() bool {
	if w.depth == maxDepth {
		w.add(Effect{Kind: Unknown, Action: "bash"}.because(ReasonTooComplex))
		return false
	}
	w.depth++
	return true
}

func (w *walker) ascend() { w.depth-- }

// script walks source text. Bash runs the lines before a syntax error, so
// those are judged too.
func (w *walker) script(source string, st state, in stream) outcome {
	if len(source) > maxScriptBytes || !w.spend(len(source)) {
		w.steps = -1
		return unchanged(st)
	}
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser().StmtsSeq(shallowReader{strings.NewReader(source)}) {
		if err != nil {
			failure = err
		} else if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	if errors.Is(failure, errTooDeep) {
		w.steps = -1
		return unchanged(st)
	}
	if failure != nil {
		w.add(Effect{Kind: Unknown, Action: "bash", Target: failure.Error()}.because(ReasonUnparsed))
	}
	return w.list(stmts, st, in)
}

var errTooDeep = errors.New("nested too deeply")

// A shallowReader fails when it is read from deep in the stack. The parser
// recurses without a limit of its own, but it reads its input in small pieces.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var pc [1]uintptr
	if runtime.Callers(maxParseFrames, pc[:]) > 0 {
		return 0, errTooDeep
	}
	return r.source.Read(p)
}
