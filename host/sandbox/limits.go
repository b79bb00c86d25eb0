package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/pluginpb"
)

// Call is what the limits of a call depend on.
type Call struct {
	Session  string
	Command  string
	Scope    policy.Scope
	Analysis policy.Analysis
	Needs    policy.Confinement
	Caches   Caches
}

// Plan is the sandbox of one call.
type Plan struct {
	Limits *pluginpb.Sandbox
	// Repository is the project's, if it is in one.
	Repository Repository

	call         Call
	runsCode     bool
	placeholders []string
}

// soundDevices are hidden, because a microphone can be opened for reading alone.
var soundDevices = sync.OnceValue(func() []string {
	return slices.DeleteFunc([]string{"/dev/snd", "/dev/dsp"}, func(path string) bool { return !exists(path) })
})

// untouched is a placeholder's time until something is written to it.
var untouched = time.Unix(1, 0)

// Plan works out a call's limits and makes the files that they need.
func (s *Sandbox) Plan(c Call) *Plan {
	needs, scope := c.Needs, c.Scope
	limits := &pluginpb.Sandbox{Sockets: needs.Sockets, Offline: s.offline, Guarded: policy.StartupFiles(scope)}
	p := &Plan{Limits: limits, Repository: FindRepository(scope.Project), call: c, runsCode: RunsCode(c.Analysis)}
	public := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return withinAny(path, s.private) })
	}
	changed := public(needs.Write)
	limits.Readable = append(public(needs.Read), scope.Scratch)
	limits.Hidden = slices.DeleteFunc(s.credentials.list(scope), func(path string) bool {
		return withinAny(path, needs.Read) || slices.Contains(changed, path) ||
			len(needs.Read) > 0 && withinAny(resolve(path), needs.Read)
	})
	limits.Hidden = slices.Concat(limits.Hidden, s.private, soundDevices())
	limits.Guarded = slices.DeleteFunc(limits.Guarded, func(path string) bool { return slices.Contains(changed, path) })
	limits.Writable = slices.Concat([]string{s.TempDir(c.Session)}, public(s.writable), public(c.Caches.prepare(c.Command, p.runsCode)))
	for _, root := range []string{scope.Project, p.Repository.Common} {
		if root != "" {
			limits.Writable = append(limits.Writable, root)
		}
	}
	// Work may move to a folder under /tmp, where every write is allowed anyway.
	for _, dir := range slices.Compact([]string{scope.Dir, c.Analysis.After.Dir}) {
		if !within(dir, scope.Project) && filepath.IsAbs(dir) {
			if dir = resolve(dir); policy.IsTemp(filepath.Dir(dir), scope) && !withinAny(dir, s.private) && p.keptBelow(dir) == "" {
				limits.Writable = append(limits.Writable, dir)
			}
		}
	}
	if kept := p.keptBelow(resolve(scope.Project)); kept != "" {
		limits.Caveat = fmt.Sprintf("The project holds %s, which the sandbox protects. So in the folders on the way to it, "+
			"scripts and build tools cannot add or remove entries, and a new entry can be read only from the next call on.", kept)
		for _, e := range c.Analysis.Effects {
			if e.IsPath && (e.Kind == policy.Write || e.Kind == policy.Delete) && e.Target != scope.Project && within(e.Target, scope.Project) {
				changed = append(changed, public([]string{e.Target})...)
			}
		}
	}
	for _, path := range changed {
		p.allowChange(path)
	}
	return p
}

// credentials spares most calls the search for links among them. A new link is
// hidden at once all the same, since the ruleset follows links too.
type credentials struct {
	sync.Mutex
	paths  []string
	listed time.Time
}

func (c *credentials) list(scope policy.Scope) []string {
	c.Lock()
	defer c.Unlock()
	if time.Since(c.listed) > time.Second {
		c.paths, c.listed = policy.Credentials(scope), time.Now()
	}
	return slices.Clone(c.paths)
}

// RunsCode reports whether a call may do more than its effects say. Git may run hooks.
func RunsCode(a policy.Analysis) bool {
	return slices.ContainsFunc(a.Effects, func(e policy.Effect) bool {
		return e.Kind == policy.Run || e.Kind == policy.Unknown || e.Action == "git" || strings.HasPrefix(e.Action, "git ")
	})
}

// keptBelow names something in dir that must stay as it is, if there is any.
func (p *Plan) keptBelow(dir string) string {
	for _, path := range slices.Backward(p.Limits.Hidden) {
		if within(path, dir) && exists(path) {
			return path
		}
	}
	for _, path := range p.Limits.Guarded {
		if within(path, dir) {
			return path
		}
	}
	return ""
}

// allowChange lets the call write, make or remove one path. The last two are
// rights on its folder, and Landlock extends those to everything below. So code
// that nobody has judged gets only the harmless ones.
func (p *Plan) allowChange(path string) {
	limits, scope := p.Limits, p.call.Scope
	folder := filepath.Dir(path)
	for !exists(folder) {
		folder = filepath.Dir(folder)
	}
	if withinAny(folder, limits.Writable) && p.keptBelow(folder) == "" && !withinAny(folder, limits.Hidden) {
		return
	}
	info, err := os.Lstat(path)
	missing, isFolder := err != nil, err == nil && info.IsDir()
	redirected, readBack := p.uses(path)
	switch {
	case isFolder && (within(scope.Home, path) || policy.IsTemp(path, scope) && !policy.IsTemp(folder, scope)):
		folder = path // it stands for some of its entries, as in /tmp/*.log
	case isFolder || !missing && info.Mode()&os.ModeSymlink == 0:
		limits.Writable = append(limits.Writable, path)
		if redirected {
			return
		}
	}
	kept := p.keptBelow(folder)
	trusted := !p.runsCode && (kept == "" || changesOnlyWhatItNames(p.call.Analysis))
	switch {
	case kept == "" && policy.IsTemp(folder, scope):
		limits.WriteBelow = append(limits.WriteBelow, folder)
	case missing && redirected && (!trusted || readBack && kept != "") && createEmpty(path) == nil:
		_ = os.Chtimes(path, untouched, untouched)
		limits.Writable, p.placeholders = append(limits.Writable, path), append(p.placeholders, path)
		return
	case trusted:
		limits.WriteBelow = append(limits.WriteBelow, folder)
	case missing || isFolder:
		limits.FoldersBelow = append(limits.FoldersBelow, folder)
	}
	if limits.Caveat == "" && (kept != "" || p.runsCode && !policy.IsTemp(folder, scope)) {
		limits.Caveat = fmt.Sprintf("Only some changes to %s could be allowed; changing %s in a call of its own may work.", folder, path)
	}
}

// changesOnlyWhatItNames is false if one step could put a link, or unpack a
// tree, where another step then writes.
func changesOnlyWhatItNames(a policy.Analysis) bool {
	changes, moves, plain := 0, 0, 0
	for _, e := range a.Effects {
		if e.Kind == policy.Read {
			continue
		}
		changes++
		if e.Action == "mv" {
			moves++
		} else if e.Kind == policy.Delete || e.Action == "mkdir" || e.Action == "rmdir" || opensFile(e) {
			plain++
		}
	}
	return changes == 1 || changes == plain || changes == 2 && moves == 2
}

func opensFile(e policy.Effect) bool {
	return e.Kind == policy.Write && (e.Action == ">" || e.Action == "tee" || e.Action == "touch")
}

// uses reports whether the call changes path only by opening it as a file, and whether it reads it.
func (p *Plan) uses(path string) (redirected, read bool) {
	other := false
	for _, e := range p.call.Analysis.Effects {
		switch {
		case e.Target != path:
		case e.Kind == policy.Read || e.Kind == policy.Run:
			read = true
		case opensFile(e):
			redirected = true
		default:
			other = true
		}
	}
	return redirected && !other, read
}

// Close removes the placeholders that the call did not use. It must have ended.
func (p *Plan) Close() {
	for _, path := range p.placeholders {
		if info, err := os.Lstat(path); err == nil && info.Size() == 0 && info.ModTime().Equal(untouched) {
			_ = os.Remove(path)
		}
	}
}
