package policy

import (
	"path"
	"strings"
)

const (
	// toolFolders are only ever made by tools, wherever they lie.
	toolFolders = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox " +
		".venv venv .eggs *.egg-info htmlcov .ipynb_checkpoints .next .nuxt .output .svelte-kit .astro .angular .turbo " +
		".vite .parcel-cache .cache .docusaurus .expo .nyc_output storybook-static playwright-report test-results " +
		".gradle .dart_tool .build _build _site .stack-work dist-newstyle .zig-cache zig-cache zig-out CMakeFiles " +
		"cmake-build-* DerivedData Pods TestResults .terraform .sass-cache .jekyll-cache .bloop .elixir_ls"
	// outputFolders are build output, except among sources, where a package may
	// have such a name.
	outputFolders = "build dist out target bin obj coverage build-debug build-release builddir"
	sourceFolders = "src lib internal pkg cmd scripts tools data .git"

	disposableFiles = "*.o *.a *.so *.obj *.class *.pyc *.pyo *.py[co] *.py[cod] *.gcda *.gcno *.prof *.profraw *.test *.out " +
		"*.tsbuildinfo *.log *.tmp *.bak *.orig *.rej *.swp *~ *.aux .DS_Store Thumbs.db .coverage .coverage.* " +
		"coverage.xml coverage.html lcov.info .eslintcache CMakeCache.txt"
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
	amongSources := false
	for part := range strings.SplitSeq(name, "/") {
		if fits(part, toolFolders) || !amongSources && among(part, outputFolders) {
			return true
		}
		amongSources = amongSources || among(part, sourceFolders)
	}
	return fits(path.Base(name), disposableFiles) || among(path.Base(name), regenerated)
}
