package policy

import (
	"path"
	"slices"
	"strings"
)

// homeCredentials are relative to the home folder.
var homeCredentials = [...]string{
	".ssh", ".gnupg", ".password-store", ".netrc", ".authinfo", ".git-credentials", ".config/git/credentials",
	".config/gh", ".config/glab-cli", ".config/hub", ".config/github-copilot",
	".aws", ".azure", ".config/gcloud", ".oci", ".config/doctl", ".fly", ".boto", ".s3cfg", ".config/rclone",
	".kube", ".docker/config.json", ".config/containers/auth.json", ".config/helm/registry",
	".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json", ".vault-token",
	".config/op", ".config/sops", ".config/age",
	".npmrc", ".yarnrc.yml", ".pypirc", ".config/pypoetry/auth.toml", ".cargo/credentials", ".cargo/credentials.toml",
	".gem/credentials", ".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties",
	".composer/auth.json", ".config/composer/auth.json",
	".pgpass", ".my.cnf", ".mylogin.cnf",
	".cache/huggingface/token", ".huggingface/token", ".kaggle", ".codex/auth.json", ".claude/.credentials.json",
	".bash_history", ".zsh_history", ".psql_history", ".mysql_history",
	".local/share/keyrings", ".mozilla", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware",
	"Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome",
	"Library/Application Support/Firefox",
}

var systemCredentials = [...]string{
	"/etc/shadow", "/etc/gshadow", "/etc/sudoers", "/etc/ssl/private", "/run/secrets", "/var/run/secrets",
}

// secretNames mark a credential anywhere outside the project, also in another
// user's home or below a folder that is not known.
const secretNames = "*/.ssh */.ssh/* */.aws/* */.gnupg/* */.kube/config */.netrc */.git-credentials */.pgpass " +
	"*/id_rsa */id_dsa */id_ecdsa */id_ed25519 */ssh_host_*_key *.key *.p12 *.pfx *.kdbx *key.pem " +
	"*/.nuget/NuGet/NuGet.Config */.config/*/ngrok.yml */.config/stripe/* */.config/configstore/* */.config/netlify/* " +
	"*/.wrangler/config/* */com.vercel.cli/* */.sentryclirc */.databrickscfg */.bundle/config */.docker/config.json */.npmrc */.pypirc " +
	"*/.env */.env.local */.env.production */credentials */credentials.json /proc/*/environ /proc/*/mem"

// Credentials lists the files and folders that hold the user's secrets, as
// absolute paths. They need not exist. One that is a link is listed with its
// target.
func Credentials(s Scope) []string {
	p := newPlaces(s)
	names := slices.Clone(systemCredentials[:])
	if p.hostHome != "" {
		names = append(names, p.hostHome)
	}
	return p.withTargets(append(names, p.fromHome(homeCredentials[:])...))
}

func (p *places) fromHome(names []string) (paths []string) {
	if p.home == "" {
		return nil
	}
	for _, name := range names {
		paths = append(paths, path.Join(p.home, name))
	}
	return paths
}

func (p *places) withTargets(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, p.native(name))
		// People silence a history file by linking it to /dev/null.
		if real := p.follow(name); !fits(real, harmlessDevices) {
			paths = append(paths, p.native(real))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// isCredential reports whether name may be a credential or, for a tree, hold one.
func (p *places) isCredential(name string, tree bool) bool {
	reaches := func(secret string) bool {
		inside, above := overlap(name, secret)
		return secret != "" && (inside || tree && above)
	}
	if p.inTemp(name) && !tree {
		return false
	}
	// Searching a project is everyday work even if it holds the host's home,
	// which the sandbox hides.
	if p.inProject(name) && !within(p.home, p.project) {
		return within(name, p.hostHome)
	}
	if fits(name, secretNames) || reaches(p.hostHome) || slices.ContainsFunc(systemCredentials[:], reaches) {
		return true
	}
	if inside, above := overlap(name, p.home); p.home == "" || !inside && !above {
		return false
	}
	home := strings.TrimSuffix(p.home, "/") + "/"
	return slices.ContainsFunc(homeCredentials[:], func(secret string) bool { return reaches(home + secret) })
}

// An access is what a program needs from outside the sandbox.
type access struct {
	credentials string // relative to the home folder, separated by spaces
	sockets     bool
}

var (
	gitAccess        = &access{".ssh .git-credentials .config/git/credentials .netrc .config/gh .config/glab-cli", true}
	signingAccess    = &access{".gnupg .ssh", true}
	containerAccess  = &access{".docker/config.json .config/containers/auth.json", true}
	clusterAccess    = &access{".kube .aws .azure .config/gcloud .config/helm/registry", false}
	cloudAccess      = &access{".aws .azure .config/gcloud .oci .config/doctl .fly .boto .s3cfg .config/rclone", false}
	npmAccess        = &access{".npmrc .yarnrc.yml", false}
	databaseAccess   = &access{".pgpass .my.cnf .mylogin.cnf", true}
	systemdBusAccess = &access{"", true}
)
