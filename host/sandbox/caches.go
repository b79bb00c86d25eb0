package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// toolCaches says where each family of programs keeps what it downloads and
// builds. None of it is on a PATH or holds start-up scripts. A name that ends
// in a slash is a folder.
var toolCaches = []struct{ programs, paths string }{
	{"go", "$GOCACHE/ $GOMODCACHE/ $GOPATH/pkg/sumdb/"},
	{"golangci-lint", "$GOLANGCI_LINT_CACHE/"},
	{"staticcheck", "$XDG_CACHE_HOME/staticcheck/"},
	{"cargo", "$CARGO_HOME/registry/ $CARGO_HOME/git/ $CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate $CARGO_HOME/.global-cache"},
	{"npm npx", "$npm_config_cache/ $XDG_CACHE_HOME/node-gyp/"},
	{"corepack", "$XDG_CACHE_HOME/node/"},
	{"yarn", "$YARN_CACHE_FOLDER/ $HOME/.yarn/berry/"},
	{"pnpm", "$XDG_DATA_HOME/pnpm/store/ $XDG_CACHE_HOME/pnpm/"},
	{"bun", "$HOME/.bun/install/cache/"},
	{"deno", "$DENO_DIR/"},
	{"pip pip3", "$PIP_CACHE_DIR/"},
	{"uv", "$UV_CACHE_DIR/"},
	{"poetry", "$XDG_CACHE_HOME/pypoetry/"},
	{"pre-commit", "$XDG_CACHE_HOME/pre-commit/"},
	{"mvn java", "$HOME/.m2/repository/ $HOME/.m2/wrapper/"},
	{"gradle java", "$GRADLE_USER_HOME/caches/ $GRADLE_USER_HOME/wrapper/ $GRADLE_USER_HOME/daemon/ $GRADLE_USER_HOME/native/ " +
		"$GRADLE_USER_HOME/.tmp/ $GRADLE_USER_HOME/notifications/ $GRADLE_USER_HOME/workers/"},
	{"sbt", "$XDG_CACHE_HOME/coursier/ $HOME/.ivy2/cache/ $HOME/.sbt/boot/"},
	{"dotnet", "$NUGET_PACKAGES/ $XDG_DATA_HOME/NuGet/"},
	{"bundle", "$HOME/.bundle/cache/"},
	{"composer", "$XDG_CACHE_HOME/composer/"},
	{"ccache", "$CCACHE_DIR/"},
	{"sccache", "$XDG_CACHE_HOME/sccache/"},
	{"zig", "$XDG_CACHE_HOME/zig/"},
	{"bazel", "$XDG_CACHE_HOME/bazel/ $XDG_CACHE_HOME/bazelisk/"},
	{"kubectl", "$HOME/.kube/cache/"},
}

// usualPlaces holds where each variable points when it is not set.
var usualPlaces = map[string]string{
	"XDG_CACHE_HOME": "$HOME/.cache", "XDG_DATA_HOME": "$HOME/.local/share", "XDG_CONFIG_HOME": "$HOME/.config",
	"GOENV": "$XDG_CONFIG_HOME/go/env", "GOPATH": "$HOME/go", "GOCACHE": "$XDG_CACHE_HOME/go-build", "GOMODCACHE": "$GOPATH/pkg/mod",
	"GOLANGCI_LINT_CACHE": "$XDG_CACHE_HOME/golangci-lint", "CARGO_HOME": "$HOME/.cargo",
	"npm_config_cache": "$HOME/.npm", "YARN_CACHE_FOLDER": "$XDG_CACHE_HOME/yarn", "DENO_DIR": "$XDG_CACHE_HOME/deno",
	"PIP_CACHE_DIR": "$XDG_CACHE_HOME/pip", "UV_CACHE_DIR": "$XDG_CACHE_HOME/uv", "GRADLE_USER_HOME": "$HOME/.gradle",
	"NUGET_PACKAGES": "$HOME/.nuget/packages", "CCACHE_DIR": "$XDG_CACHE_HOME/ccache",
}

// Caches are the build caches of one environment.
type Caches []cache

type cache struct {
	path     string
	isFolder bool
	programs []string // those of its users that are installed
}

// FindCaches must get the environment that the user gave, without a session's
// exports: a command could point those anywhere.
func FindCaches(env map[string]string) (caches Caches) {
	var goSettings map[string]string
	var lookup func(string) string
	lookup = func(name string) string {
		value := cmp.Or(env[name], env[strings.ToUpper(name)], goSettings[name])
		if value, _, _ = strings.Cut(value, ":"); filepath.IsAbs(value) { // GOPATH is a list
			return value
		}
		return cmp.Or(os.Expand(usualPlaces[name], lookup), "?")
	}
	goSettings = readGoSettings(lookup("GOENV"))
	for _, family := range toolCaches {
		programs := slices.DeleteFunc(strings.Fields(family.programs), func(name string) bool { return !installed(name, env["PATH"]) })
		for name := range strings.FieldsSeq(family.paths) {
			path := filepath.Clean(os.Expand(name, lookup))
			if filepath.IsAbs(path) && !within(env["HOME"], path) && (len(programs) > 0 || exists(path)) {
				caches = append(caches, cache{path, strings.HasSuffix(name, "/"), programs})
			}
		}
	}
	return caches
}

// readGoSettings reads what `go env -w` has stored.
func readGoSettings(file string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(readSmall(file)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); strings.HasPrefix(name, "GO") {
			settings[name] = value
		}
	}
	return settings
}

func installed(program, searchPath string) bool {
	return slices.ContainsFunc(filepath.SplitList(searchPath), func(dir string) bool { return exists(filepath.Join(dir, program)) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// prepare makes the caches that the call may need, since it could not make them itself.
func (caches Caches) prepare(command string, runsCode bool) (paths []string) {
	for _, c := range caches {
		paths = append(paths, c.path)
		needed := slices.ContainsFunc(c.programs, func(program string) bool { return runsCode || strings.Contains(command, program+" ") })
		if !needed || exists(c.path) {
			continue
		}
		// If this fails, the program says so when it needs the cache.
		if c.isFolder {
			_ = os.MkdirAll(c.path, 0o755)
		} else {
			_ = createEmpty(c.path)
		}
	}
	return paths
}

func createEmpty(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	return file.Close()
}
