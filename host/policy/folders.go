package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A madeFolder is one that the script has made on every way to a state.
type madeFolder struct {
	path     string
	removals int // how many came before it
}

func mkdir(c *call) {
	writing.apply(c)
	st := c.st
	for _, name := range c.operands {
		dir := c.follow(c.abs(name))
		possible := c.has("-p --parents") || c.surelyExists(st, path.Dir(dir))
		if possible && c.isWorkspace(dir) && !hasHole(dir) && (c.stat(dir) == nil || c.isDir(dir)) {
			st.made = append(slices.Clip(st.made), madeFolder{dir, len(c.removals)})
			c.spend(len(st.made) * 16)
		}
	}
	c.leave(st)
	if c.has("-p --parents") && len(st.made) == len(c.st.made)+len(c.operands) {
		c.result.failed = st.unreachable()
	}
}

func rmdir(c *call) {
	linking.apply(c)
	for _, name := range c.operands {
		c.removals = append(c.removals, c.followParent(c.abs(name)))
	}
}

// surelyExists reports whether a folder is there, and the script has not taken it away.
func (w *walker) surelyExists(st state, dir string) bool {
	w.spend((len(w.removals) + len(st.made)) * 8)
	exists, since := within(w.project, dir) || within(w.home, dir) || slices.Contains(w.scratch, dir) || w.isDir(dir), 0
	for _, made := range st.made {
		if within(made.path, dir) {
			exists, since = true, made.removals
		}
	}
	return exists && !slices.ContainsFunc(w.removals[since:], func(removed string) bool {
		inside, above := overlap(removed, dir)
		return above || inside && depth(removed) == depth(dir)
	})
}

func cd(c *call) {
	target := cmp.Or(first(c.operands), c.value(c.st, "HOME"))
	if target == "-" {
		target = cmp.Or(c.value(c.st, "OLDPWD"), hole)
	}
	dir := c.abs(target)
	if hasHole(dir) && !isAbs(dir) {
		dir = hole
	} else if dir = path.Clean(dir); c.has("-P") {
		dir = c.follow(c.abs(target))
	}
	moved := c.bind(c.st, "OLDPWD", variable{values: []string{c.cwd}}).in(dir)
	moved.strays = nil
	c.result = outcome{ok: moved, failed: c.st}
	switch {
	case c.surelyExists(c.st, c.follow(dir)):
		c.result.failed = c.st.unreachable()
	case hasWildcard(target) && strings.HasSuffix(c.cwd, "/"+path.Clean(target)):
		c.result.ok = moved.unreachable() // a loop over folders that did not come back from the last
	case !hasHole(dir) && !c.isDir(c.project):
		c.result.failed.strays = []string{c.cwd}
	}
}

// onCourse leaves out the folders where the shell is only if a cd failed that
// the disk says nothing about. A script that goes on to another cd is taken to
// know its way; anything else that it does is judged in those folders too.
func (st state) onCourse() state {
	if dirs := slices.DeleteFunc(slices.Clone(st.dirs), st.isStray); len(dirs) > 0 {
		st.dirs = dirs
	}
	return st
}

func (st state) isStray(dir string) bool { return slices.Contains(st.strays, dir) }

// mergeFolders returns the strays and the made folders when either state may hold.
func mergeFolders(a, b state) (strays []string, made []madeFolder) {
	for _, dir := range slices.Concat(a.strays, b.strays) {
		expected := func(st state) bool { return slices.Contains(st.dirs, dir) && !st.isStray(dir) }
		if !expected(a) && !expected(b) && !slices.Contains(strays, dir) {
			strays = append(strays, dir)
		}
	}
	shared := 0
	for shared < min(len(a.made), len(b.made)) && a.made[shared] == b.made[shared] {
		shared++
	}
	return strays, a.made[:shared]
}

func pushd(c *call) {
	if len(c.operands) == 0 || len(c.options) > 0 || strings.HasPrefix(c.operands[0], "+") {
		c.leave(c.st.in(hole))
		return
	}
	cd(c)
	c.result.ok.pushed = append(slices.Clip(c.st.pushed), c.st.dirs)
	if len(c.st.pushed) == 0 {
		// After a pushd that failed, popd fails too and the shell is where it was.
		c.result.failed.pushed = c.result.ok.pushed
	}
}

func popd(c *call) {
	st := c.st
	if n := len(st.pushed); len(c.args) > 0 {
		st = st.in(hole)
	} else if n > 0 {
		st.dirs, st.pushed = st.pushed[n-1], st.pushed[:n-1]
	}
	c.leave(st)
}
