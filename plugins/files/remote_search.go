package files

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sidecar/sidecar/internal/gitignore"
	"github.com/sidecar/sidecar/sdk"
)

// remoteWalk lists a tree one level at a time, so that ignored folders are never
// entered. grep picks candidate lines there, and the real pattern judges them here.
type remoteWalk struct {
	answer
	*walker
	query *query
	root  string
}

// remoteFolder is a folder, and the rules that reach it from above.
type remoteFolder struct {
	path  string
	rules gitignore.Rules
}

// walk stops early, without an error, when ctx ends.
func (m *machines) walk(ctx context.Context, call *sdk.Call, q *query, w *walker, root string) error {
	a, err := m.ask(ctx, call, "search", root, call.Credentials...)
	if err != nil {
		return err
	}
	defer func() { _ = a.Close() }()
	if err = (remoteWalk{a, w, q, root}).run(); ctx.Err() != nil {
		return nil
	}
	return err
}

func (r remoteWalk) run() error {
	files := []string{r.root}
	kind, _, err := r.record()
	switch kind {
	case 'm':
		return fs.ErrNotExist
	case 'd':
		files, err = r.files()
	}
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(name string) bool { return !r.query.wants(r.root, name) })
	if r.query.grep != nil {
		return r.sift(files)
	}
	for _, name := range files {
		r.visit(name, nil)
	}
	return nil
}

func (r remoteWalk) order(kind string, texts ...string) {
	var orders []byte
	for _, text := range texts {
		orders = append(append(append(orders, kind...), text...), 0)
	}
	r.script.Send(orders)
}

// listing reads the answer about one folder. entry gets what its rules do not ignore.
func (r remoteWalk) listing(dir *remoteFolder, entry func(name string, isFolder bool)) (isRepository bool, err error) {
	for {
		kind, text, err := r.record()
		switch {
		case err != nil || kind == '.':
			return isRepository, err
		case kind == 'u':
			r.unreadable.Add(1)
		case kind == 'g':
			dir.rules, isRepository = withRules(nil, dir.path, []byte(text)), true
		case kind == 'i':
			dir.rules = withRules(dir.rules, dir.path, []byte(text))
		case !dir.rules.Ignore(path.Join(dir.path, text), kind == 'd'):
			entry(path.Join(dir.path, text), kind == 'd')
		}
	}
}

// inherited is inheritedRules for the root.
func (r remoteWalk) inherited() (gitignore.Rules, error) {
	chain := []string{r.root}
	for chain[0] != "/" {
		chain = slices.Insert(chain, 0, path.Dir(chain[0]))
	}
	r.order("a", chain[:len(chain)-1]...)
	var dir remoteFolder
	inRepository := false
	for i, name := range chain[:len(chain)-1] {
		dir.path = name
		isRepository, err := r.listing(&dir, func(string, bool) {})
		if err != nil {
			return nil, err
		}
		if inRepository = inRepository || isRepository; !inRepository || dir.rules.Ignore(chain[i+1], true) {
			dir.rules = nil
		}
	}
	return dir.rules, nil
}

// files are in the order of a local walk.
func (r remoteWalk) files() (files []string, err error) {
	rules, err := r.inherited()
	for level := []remoteFolder{{r.root, rules}}; len(level) > 0 && err == nil; {
		var names []string
		for _, dir := range level {
			names = append(names, dir.path)
		}
		r.order("l", names...)
		var next []remoteFolder
		for i := 0; i < len(level) && err == nil; i++ {
			_, err = r.listing(&level[i], func(name string, isFolder bool) {
				if isFolder {
					next = append(next, remoteFolder{name, level[i].rules})
				} else {
					files = append(files, strings.ReplaceAll(name, "/", "\x00")) // sorts before any letter
				}
			})
		}
		level = next
	}
	slices.Sort(files)
	for i, name := range files {
		files[i] = strings.ReplaceAll(name, "\x00", "/")
	}
	return files, err
}

func (g *grep) remoteOptions() []string {
	var options []string
	for _, needle := range g.needles {
		if slices.Contains(needle, 0) { // no argument can hold it
			return []string{"-e", ""}
		}
		options = append(options, "-e", string(needle))
	}
	if options == nil {
		return []string{"-e", ""}
	}
	if g.folded {
		options = append(options, "-i")
	}
	if g.context > 0 {
		options = append(options, "-C", strconv.Itoa(g.context))
	}
	return options
}

func (r remoteWalk) sift(files []string) error {
	r.order("o", r.query.grep.remoteOptions()...)
	r.order("f", files...)
	r.order(".", "")
	for {
		kind, name, err := r.record()
		switch {
		case err != nil || kind == '.':
			return err
		case kind == 'u':
			r.unreadable.Add(1)
			continue
		}
		reader, writer := io.Pipe()
		opened := false
		r.visit(name, func() (io.ReadCloser, error) { opened = true; return reader, nil })
		if !opened {
			_ = reader.Close()
		}
		err = r.copyLines(writer)
		_ = writer.CloseWithError(err)
		if err != nil {
			return err
		}
	}
}

// copyLines turns grep's numbered lines into a file that is blank everywhere
// else. Write errors only mean that the reader has seen enough.
func (r remoteWalk) copyLines(to io.Writer) error {
	file := bufio.NewWriter(to)
	defer func() { _ = file.Flush() }()
	for next := 1; ; {
		number := 0
		c, err := r.ReadByte()
		for ; err == nil && '0' <= c && c <= '9'; c, err = r.ReadByte() {
			number = 10*number + int(c-'0')
		}
		if err != nil || c == '\n' {
			return err
		}
		for ; next < number; next++ {
			_ = file.WriteByte('\n')
		}
		for err = bufio.ErrBufferFull; err == bufio.ErrBufferFull; {
			var text []byte
			if text, err = r.ReadSlice('\n'); number > 0 { // not the "--" between groups
				_, _ = file.Write(text)
			}
		}
		if err != nil {
			return err
		}
		next = max(next, number+1)
	}
}
