package policy

import (
	"path"
	"strings"
	"unicode"
)

const (
	// toolFolders are only ever made by tools, wherever they lie.
	toolFolders = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox " +
		".venv venv .eggs *.egg-info htmlcov .ipynb_checkpoints .next .nuxt .output .svelte-kit .astro .angular .turbo " +
		".vite .parcel-cache .cache .docusaurus .expo .nyc_output storybook-static playwright-report test-results " +
		".gradle .dart_tool .build _build _site .stack-work dist-newstyle .zig-cache zig-cache zig-out CMakeFiles " +
		"cmake-build-* DerivedData Pods TestResults .terraform .sass-cache .jekyll-cache .bloop .elixir_ls " +
		".phpunit.cache .kotlin .cxx .nx .rollup.cache .swc .webpack .benchmarks .pytype .pyre .import_linter_cache __pypackages__ " +
		"autom4te.cache .ccache bazel-out bazel-bin bazel-testlogs"
	// outputFolders are build output, except among sources, where a package may
	// have such a name.
	outputFolders = "build dist out target bin obj coverage build-debug build-release builddir"
	sourceFolders = "src lib internal pkg cmd scripts tools data .git views components pages routes controllers models commands"

	disposableFiles = "*.o *.a *.so *.obj *.class *.pyc *.pyo *.py[co] *.py[cod] *.gcda *.gcno *.prof *.profraw *.test *.out " +
		"*.tsbuildinfo *.log *.tmp *.bak *.orig *.rej *.swp *~ *.aux .DS_Store Thumbs.db .coverage* " +
		"coverage.xml coverage.html lcov.info .eslintcache CMakeCache.txt .phpunit.result.cache .stylelintcache junit.xml"
	// regenerated are files that people remove along with installed packages.
	regenerated = "package-lock.json yarn.lock pnpm-lock.yaml"
)

// isDisposable reports whether a path is well-known build output or litter in
// the project, which can be made again.
func (p *places) isDisposable(name string) bool {
	if !p.inProject(name) || hasHole(name) || within(p.home, p.project) {
		return false
	}
	name = below(name, p.project)
	if within(name, "deps") && p.stat(p.project+"/mix.exs") != nil {
		return true
	}
	amongSources, parent := false, ""
	for part := range strings.SplitSeq(name, "/") {
		// .NET builds beside each project, whose folder has a capital.
		isDotNet := among(part, "bin obj") && parent != "" && (parent[0] == '*' || unicode.IsUpper(rune(parent[0])))
		if parent = part; isDotNet || fits(part, toolFolders) || !amongSources && among(part, outputFolders) {
			return true
		}
		amongSources = amongSources || among(part, sourceFolders)
	}
	return fits(path.Base(name), disposableFiles) && path.Base(name) != ".coveragerc" || among(path.Base(name), regenerated)
}

// isIrreplaceable reports whether a file is of a kind that git rarely tracks and
// no tool can make again.
func isIrreplaceable(name string) bool {
	name = path.Base(name)
	return fits(name, "*.db *.sqlite *.sqlite3 .env .env.local .env.production") && !fits(name, "test* *test.* tmp*")
}
