package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sidecar/sidecar/sdk"
)

const (
	maxSearchOffset = 10_000
	maxContextLines = 20
	maxPatternBytes = 10_000
	maxGlobGroups   = 8 // each multiplies the work
	maxSearchTime   = time.Minute
)

type searchArgs struct {
	Pattern    string `json:"pattern" jsonschema:"For content, an RE2 regular expression matched against each line; (?i) ignores case. For files, a glob such as *.go or src/**/*.ts, or a part of the name"`
	Target     string `json:"target,omitempty" jsonschema:"content (default) or files"`
	Path       string `json:"path,omitempty" sidecar:"read" jsonschema:"The folder or file to search (default: the working directory)"`
	FileGlob   string `json:"file_glob,omitempty" jsonschema:"Search only files that match this glob, such as *.{js,ts}; a leading ! excludes"`
	Limit      int    `json:"limit,omitempty" jsonschema:"How many lines or files to return (default 50, at most 1000)"`
	Offset     int    `json:"offset,omitempty" jsonschema:"How many to skip first"`
	OutputMode string `json:"output_mode,omitempty" jsonschema:"For content: content (default), files_only or count"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines to show before and after each match"`
}

type searchResult struct {
	TotalCount int            `json:"total_count"`
	Matches    []match        `json:"matches,omitempty"`
	Files      []string       `json:"files,omitempty"`
	Counts     map[string]int `json:"counts,omitempty"`
	Truncated  bool           `json:"truncated,omitempty"`
	LowerBound bool           `json:"total_count_is_lower_bound,omitempty"`
	Hint       string         `json:"hint,omitempty"`
	Warning    string         `json:"warning,omitempty"`
}

// query is a search's arguments, checked.
type query struct {
	mode          string // an output_mode
	offset, limit int
	globs         []nameGlob
	grep          *grep // nil when only names count
}

func parseQuery(args searchArgs) (*query, error) {
	limit, err := pageSize(args.Limit, 50, 1000)
	q := &query{mode: cmp.Or(args.OutputMode, "content"), offset: args.Offset, limit: limit}
	switch {
	case err != nil:
		return nil, err
	case q.offset < 0 || q.offset > maxSearchOffset:
		return nil, fmt.Errorf("offset must be 0 to %d; narrow the search to see more", maxSearchOffset)
	case args.Context < 0:
		return nil, fmt.Errorf("context must be 0 to %d", maxContextLines)
	case len(args.Pattern)+len(args.FileGlob) > maxPatternBytes:
		return nil, fmt.Errorf("pattern and file_glob may have %d bytes together", maxPatternBytes)
	case q.mode != "content" && q.mode != "files_only" && q.mode != "count":
		return nil, errors.New("output_mode must be content, files_only or count")
	}
	if args.FileGlob != "" {
		glob, negated := strings.CutPrefix(args.FileGlob, "!")
		q.globs = append(q.globs, newNameGlob(glob, negated))
	}
	switch args.Target {
	case "files":
		q.mode = "files_only"
		if !strings.ContainsAny(args.Pattern, `*?[{/\`) {
			args.Pattern = "*" + args.Pattern + "*"
		}
		q.globs = append(q.globs, newNameGlob(args.Pattern, false))
	case "content", "":
		if args.Pattern == "" {
			return nil, errors.New(`pattern is empty; to list files, use target "files"`)
		}
		g, err := newGrep(args.Pattern)
		if err != nil {
			return nil, err
		}
		switch q.grep = &g; q.mode {
		case "content":
			g.maxLines, g.context = q.offset+q.limit+1, min(args.Context, maxContextLines)
		case "files_only":
			g.maxLines = 1
		}
	default:
		return nil, errors.New("target must be content or files")
	}
	for _, glob := range q.globs {
		if strings.Count(glob.pattern, "{") > maxGlobGroups {
			return nil, fmt.Errorf("a glob may have %d {...} groups", maxGlobGroups)
		}
		if !doublestar.ValidatePattern(glob.pattern) {
			return nil, fmt.Errorf(`%q is not a glob; close its brackets, or escape them with \`, glob.pattern)
		}
	}
	return q, nil
}

// nameGlob matches the end of a path, unless it starts with "./".
type nameGlob struct {
	pattern string
	negated bool
}

func newNameGlob(pattern string, negated bool) nameGlob {
	if anchored, ok := strings.CutPrefix(pattern, "./"); ok {
		return nameGlob{anchored, negated}
	}
	return nameGlob{"**/" + pattern, negated}
}

func (q *query) wants(root, path string) bool {
	if len(q.globs) == 0 {
		return true
	}
	relative, _ := within(root, path)
	if path == root {
		relative = filepath.Base(path)
	}
	for _, glob := range q.globs {
		if doublestar.MatchUnvalidated(glob.pattern, filepath.ToSlash(relative)) == glob.negated {
			return false
		}
	}
	return true
}

func (t *tools) search(ctx context.Context, call *sdk.Call, args searchArgs) (any, error) {
	q, err := parseQuery(args)
	if err != nil {
		return nil, err
	}
	root := call.Path("path")
	w := &walker{}

	running, stop := context.WithTimeout(ctx, maxSearchTime)
	defer stop()
	found := make(chan *finding, 32)
	go func() {
		defer close(found)
		err = q.run(running, w, root, found, func() error {
			if readsRemotely(call, root) {
				return t.disks.walk(running, call, q, w, root)
			}
			return w.walk(running, call, root)
		})
	}()
	p := page{query: q, budget: resultBudget}
	for f := range found {
		<-f.done
		if f.count > 0 && running.Err() == nil && !p.add(shownPath(call, f.path), f) {
			stop()
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; similar names: %q", shownPath(call, root), t.disks.similar(ctx, call, root))
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if errors.Is(running.Err(), context.DeadlineExceeded) {
		p.Truncated, p.Hint = true, "The search ran out of time; narrow path or file_glob."
	}
	if n := w.unreadable.Load(); n > 0 {
		p.Warning = fmt.Sprintf("%d files or folders could not be read.", n)
	}
	p.LowerBound = p.Truncated
	return p.searchResult, nil
}

// finding is what one file yields. The other fields are final once done is closed.
type finding struct {
	done  chan struct{}
	path  string
	file  io.ReadCloser
	lines []match
	count int
}

// run sends findings in walk order, while workers fill them in.
func (q *query) run(ctx context.Context, w *walker, root string, found chan<- *finding, walk func() error) error {
	work := make(chan *finding, cap(found))
	defer close(work)
	if q.grep != nil {
		for range min(runtime.GOMAXPROCS(0), 8) {
			go func(g grep) {
				for f := range work {
					var err error
					if f.lines, f.count, err = g.scan(ctx, f.file); err != nil && ctx.Err() == nil {
						w.unreadable.Add(1)
					}
					_ = f.file.Close()
					close(f.done)
				}
			}(*q.grep)
		}
	}
	w.visit = func(path string, open func() (io.ReadCloser, error)) {
		if !q.wants(root, path) {
			return
		}
		f := &finding{done: make(chan struct{}), path: path}
		if q.grep == nil {
			f.count = 1
			close(f.done)
		} else {
			var err error
			if f.file, err = open(); err != nil {
				w.unreadable.Add(1)
				return
			}
			work <- f
		}
		found <- f
	}
	return walk()
}

// page keeps the results between a query's offset and its limit.
type page struct {
	searchResult
	query        *query
	budget, next int
}

// add reports whether there is room for more.
func (p *page) add(path string, f *finding) bool {
	switch p.query.mode {
	case "content":
		for i := 0; i < len(f.lines) && !p.Truncated; i++ {
			line := f.lines[i]
			if line.Path = path; p.take(1, path+line.Content+`{"path":"","line":1000000000,"content":""}`) {
				p.Matches = append(p.Matches, line)
			}
		}
	case "files_only":
		if p.take(1, path+`""`) {
			p.Files = append(p.Files, path)
		}
	case "count":
		if p.take(f.count, path+`"":1000000000`) {
			if p.Counts == nil {
				p.Counts = map[string]int{}
			}
			p.Counts[path] = f.count
		}
	}
	return !p.Truncated
}

// take counts one result and reports whether it is on the page.
func (p *page) take(count int, text string) bool {
	p.TotalCount += count
	if p.next >= p.query.offset {
		start, used := fit(text, p.budget)
		if len(start) < len(text) || p.next == p.query.offset+p.query.limit {
			p.Truncated, p.Hint = true, fmt.Sprintf("There is more: use offset=%d, or narrow the search.", p.next)
			return false
		}
		p.budget -= used
	}
	p.next++
	return p.next > p.query.offset
}
