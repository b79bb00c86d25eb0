package policy

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	maxLinks     = 40   // as in the kernel
	maxPathBytes = 4096 // longer paths cannot be opened

	foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"
)

// Resolve returns the absolute path that a program would open for name: with
// ~, .. and symlinks resolved, dangling ones too, starting from s.Dir.
func Resolve(name string, s Scope) string {
	p := newPlaces(s)
	return p.native(p.follow(p.toolPath(name)))
}

// A disk resolves symlinks. Paths in this package use forward slashes on
// every system.
type disk struct {
	remote bool
	links  map[string]string // where a path points, or ""; includes the links that the command makes
}

func (d *disk) readlink(name string) string {
	target, seen := d.links[name]
	if !seen && !d.remote && !hasHole(name) && !isProcessRelative(name) {
		target, _ = os.Readlink(name) // an error means that it is no link
		target = filepath.ToSlash(target)
		d.links[name] = target
	}
	return target
}

// isProcessRelative reports whether a link would mean something else to the
// command than it does to this process.
func isProcessRelative(name string) bool {
	return among(name, "/dev/stdin /dev/stdout /dev/stderr /dev/fd /proc/self /proc/thread-self")
}

// follow resolves an absolute path one name at a time, as the kernel does, so
// that link/.. is the parent of the link's target.
func (d *disk) follow(name string) string {
	if !isAbs(name) || len(name) > maxPathBytes {
		return path.Clean(name)
	}
	done, rest := splitRoot(name)
	for hops := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, part)
		if next == "/proc/self/root" {
			next = "/"
		}
		target := d.readlink(next)
		if target == "" || hops == maxLinks {
			done = next
			continue
		}
		hops++
		if isAbs(target) || strings.HasPrefix(target, hole) {
			done, target = splitRoot(target)
		}
		rest = target + "/" + rest
	}
	return done
}

// followParent resolves all but the last name, as rm and mv do.
func (d *disk) followParent(name string) string {
	dir, base := path.Split(name)
	if base == "" || base == "." || base == ".." {
		return d.follow(name)
	}
	return path.Join(d.follow(dir), base)
}

// stat returns nil for a path that is not known to exist.
func (d *disk) stat(name string) fs.FileInfo {
	if d.remote {
		return nil
	}
	info, _ := os.Stat(name) // any error means "not known to exist"
	return info
}

func (d *disk) isDir(name string) bool {
	info := d.stat(name)
	return info != nil && info.IsDir()
}

func (d *disk) native(name string) string {
	if d.remote {
		return name
	}
	return filepath.FromSlash(name)
}

func isAbs(name string) bool { return strings.HasPrefix(name, "/") || filepath.IsAbs(name) }

func splitRoot(name string) (root, rest string) {
	if rest, ok := strings.CutPrefix(name, hole); ok {
		return hole, rest
	}
	volume := filepath.VolumeName(name)
	return filepath.ToSlash(volume) + "/", name[len(volume):]
}

// absolute joins without cleaning, since .. cannot be removed before links
// are known.
func absolute(name, dir string) string {
	if runtime.GOOS == "windows" {
		name = fromGitBash(filepath.ToSlash(name))
	}
	if isAbs(name) || strings.HasPrefix(name, hole) {
		return name
	}
	return dir + "/" + name
}

// fromGitBash turns /c/Users into C:/Users.
func fromGitBash(name string) string {
	if len(name) >= 2 && name[0] == '/' && name[1] >= 'a' && name[1] <= 'z' && (len(name) == 2 || name[2] == '/') {
		return strings.ToUpper(name[1:2]) + ":/" + name[min(3, len(name)):]
	}
	return name
}

// within reports whether name is dir or lies below it.
func within(name, dir string) bool {
	if dir == "" || len(name) < len(dir) {
		return false
	}
	head, rest := name[:len(dir)], name[len(dir):]
	return (head == dir || foldsCase && strings.EqualFold(head, dir)) &&
		(rest == "" || rest[0] == '/' || strings.HasSuffix(dir, "/"))
}

// below returns name relative to a dir that it is within.
func below(name, dir string) string { return strings.TrimPrefix(name[len(dir):], "/") }

// fixedPart returns the folders of a path that come before any wildcard.
func fixedPart(name string) string {
	if i := strings.IndexAny(name, "*?["+hole); i >= 0 {
		return path.Dir(name[:i] + "x")
	}
	return name
}

// overlap compares a path that may hold wildcards with a fixed one: it may
// name something inside that, or a folder above it.
func overlap(pattern, fixed string) (inside, above bool) {
	if inside, above = within(pattern, fixed), within(fixed, pattern); inside || above || !hasWildcard(pattern) {
		return inside, above && !inside
	}
	for fixed != "" {
		if pattern == "" {
			return false, true
		}
		var want, have string
		want, pattern, _ = strings.Cut(pattern, "/")
		have, fixed, _ = strings.Cut(fixed, "/")
		if want == everything {
			return true, false
		}
		hidden := strings.HasPrefix(have, ".") && !strings.HasPrefix(want, ".")
		if matched, _ := path.Match(strings.ReplaceAll(want, "[!", "[^"), have); want != have && (hidden || !matched) {
			return false, false
		}
	}
	return true, false
}
