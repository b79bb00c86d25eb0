package policy

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// places knows what the paths of one scope mean.
type places struct {
	disk
	scope                   Scope
	project, home, hostHome string // resolved
	dir                     string // as the shell spells it
	temp                    []string
}

func newPlaces(s Scope) *places {
	p := &places{disk: disk{remote: s.Remote, links: map[string]string{}}, scope: s}
	root := func(name string) string {
		if name == "" {
			return ""
		}
		return p.follow(filepath.ToSlash(name))
	}
	p.project, p.home, p.hostHome = root(s.Project), root(s.Home), root(s.HostHome)
	p.dir = filepath.ToSlash(cmp.Or(s.Dir, s.Project, hole))
	p.temp = []string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm"}
	own := s.Env["TMPDIR"]
	if own == "" && !s.Remote {
		own = os.TempDir()
	}
	if own = root(own); isAbs(own) && !within(p.home, own) && !within(p.hostHome, own) {
		p.temp = append(p.temp, own)
	}
	return p
}

// toolPath makes a file tool's argument absolute.
func (p *places) toolPath(name string) string {
	if slashed := filepath.ToSlash(name); p.home != "" && within(slashed, "~") {
		name = p.home + slashed[1:]
	}
	return absolute(name, p.dir)
}

func (p *places) inProject(name string) bool { return within(name, p.project) }

// inScratch does not follow links below the host's home, so that none can widen it.
func (p *places) inScratch(name string) bool {
	rest, ok := strings.CutPrefix(p.scope.Scratch, p.scope.HostHome)
	return ok && rest != "" && within(name, p.hostHome+filepath.ToSlash(rest))
}

// inTemp reports whether name is scratch space. A home or a project that lies
// in a temp folder is not.
func (p *places) inTemp(name string) bool {
	return slices.ContainsFunc(p.temp, func(temp string) bool {
		claims := func(owner string) bool { return within(name, owner) && within(owner, temp) }
		return within(name, temp) && !claims(p.home) && !claims(p.hostHome) && !claims(p.project)
	})
}

// A use is a way of touching a path.
type use int

const (
	listing      use = iota // names and sizes, not content
	reading                 // one file
	readingTree             // everything below
	writing                 // creating or changing
	linking                 // replacing the name itself, not what it points to
	moving                  // taking away without destroying
	deleting                // one file
	deletingTree            // everything below
	shredding               // destroying content in place
)

func (u use) kind() Kind {
	switch {
	case u <= readingTree:
		return Read
	case u <= moving:
		return Write
	}
	return Delete
}

// touch judges one use of an absolute path. It returns the resolved path too,
// holes and all.
func (p *places) touch(u use, name string) (Effect, string) {
	resolve := p.follow
	if u == linking || u == moving || u == deleting || u == deletingTree {
		resolve = p.followParent
	}
	if strings.HasPrefix(name, hole) || hasHole(name) && strings.Contains(name[strings.Index(name, hole):], "..") {
		resolve = func(name string) string { return hole + strings.TrimPrefix(name, hole) }
	}
	real := resolve(name)
	e := Effect{Kind: u.kind(), Target: p.native(showHoles(real)), IsPath: isAbs(real), vague: hasHole(real)}
	return e.because(p.risk(u, path.Clean(name), real)), real
}

// risk looks at a path both as spelled and as resolved, since ~/.ssh is no
// less secret for being a link into a folder of dotfiles.
func (p *places) risk(u use, spelled, real string) Reason {
	if u > readingTree {
		if fatal := p.fatalRisk(u, real); fatal != "" {
			return fatal
		}
	}
	tree := u == readingTree || u == moving
	switch {
	case fits(real, "/dev/tcp/* /dev/udp/*"):
		return ReasonUpload
	case u != listing && fits(real, "/dev/snd/* /dev/dsp* /dev/audio* /dev/video*"):
		return ReasonMicrophone
	case u == listing && strings.Contains(real, everything):
		return ""
	case u <= readingTree && p.inScratch(real):
		return ""
	case p.isCredential(real, tree) || spelled != real && p.isCredential(spelled, false):
		return ReasonCredentials
	case u <= readingTree:
		return ""
	case !isAbs(real):
		return ReasonDynamic
	case u == deletingTree && !p.isDisposable(real):
		return ReasonRecursiveDelete
	case p.isStartupFile(real) || p.isStartupFile(spelled):
		return ReasonStartupFile
	case isGitInternal(real) || isGitInternal(spelled):
		return ReasonGitSettings
	case p.inTemp(real) && (u < moving || !slices.Contains(p.temp, fixedPart(real)) || !isCatchAll(path.Base(real))):
		return ""
	case !p.inProject(real) && u >= deleting:
		return ReasonDeleteOutside
	case !p.inProject(real), u == moving && real == p.project:
		return ReasonWriteOutside
	case u < deleting || p.isDisposable(real):
		return ""
	case u == shredding, isIrreplaceable(real):
		return ReasonDestroyFile
	case hasHole(real):
		return ReasonDynamic
	case strings.ContainsAny(below(real, p.project), "*?"):
		return ReasonBulkDelete
	}
	return ""
}

const (
	systemFolders = "/bin /boot /dev /etc /home /lib /lib32 /lib64 /opt /proc /root /sbin /srv /sys /usr /var " +
		"/usr/bin /usr/lib /usr/sbin /var/lib /Applications /Library /System /Users /private /private/etc /private/var " +
		"C:/Windows C:/Users"
	disks = "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/md* /dev/dm-* /dev/mapper/* " +
		"/dev/disk* /dev/rdisk* /dev/root /dev/mem /dev/kmem /dev/block/* /dev/mtd* /dev/nbd* /dev/vg*"
	harmlessDevices = "/dev/null /dev/zero /dev/full /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/fd/* /proc/self/fd/*"
)

func (p *places) fatalRisk(u use, name string) Reason {
	switch {
	case fits(name, disks) && (u == writing || u == shredding):
		return ReasonOverwriteDisk
	case name == "/proc/sysrq-trigger":
		return ReasonShutdown
	case u != deletingTree && (u < deleting || path.Base(name) != everything):
		return ""
	}
	if strings.HasSuffix(name, someFiles) {
		return ""
	}
	for isCatchAll(path.Base(name)) {
		name = path.Dir(name)
	}
	if root, _ := splitRoot(name); name == root && isAbs(name) {
		return ReasonWipeSystem
	}
	if inside, above := overlap(name, p.home); p.home != "" && (above || inside && depth(name) == depth(p.home)) {
		return ReasonWipeHome
	}
	if among(name, systemFolders) {
		return ReasonWipeSystem
	}
	return ""
}

func depth(name string) int { return strings.Count(name, "/") }

// isCatchAll reports whether a pattern picks no particular names.
func isCatchAll(name string) bool { return among(name, "* ** ?* .* *.* .[!.]* .[^.]* .??* ..?*") }

const startupFiles = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile " +
	".zlogin .zlogout .kshrc .cshrc .tcshrc .xprofile .xinitrc .pam_environment .config/fish/* .config/autostart/* " +
	".config/systemd/* .config/environment.d/* Library/LaunchAgents/*"

func (p *places) isStartupFile(name string) bool {
	return within(name, p.home) && fits(below(name, p.home), startupFiles)
}

// isGitInternal reports whether writing a path can make git run code or lose
// history. Stale locks and the private ignore list can do neither.
func isGitInternal(name string) bool {
	if foldsCase {
		name = strings.ToLower(name)
	}
	return fits(name, "*/.git */.git/* */.gitconfig */.config/git/config */.husky/* */.githooks/*") &&
		!fits(name, "*/.git/*.lock */.git/info/exclude")
}
