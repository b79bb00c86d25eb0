package policy

import (
	"slices"
	"strings"
)

// buildPrograms compile, test and format.
func buildPrograms() family {
	builds := func(publishing string) behaviour { return mentions{publishing, ReasonPublish, tasks} }
	installing := mentions{"install uninstall install-strip", ReasonGlobalInstall, builds("release push upload")}
	compiler := program{values: "-I -L -D -x", writes: "-o", does: runs}
	return family{
		"go": program{dir: "-C", words: true, does: verbs{
			"version doc list": looks,
			"env":              when{"-w -u", ReasonWriteOutside, looks},
			"install":          custom(goInstall),
			"clean":            when{"-modcache", ReasonDeleteOutside, runs},
			"run":              program{values: "-tags -ldflags", leading: true, does: mentions{"*.*/*@*", ReasonDownloadedCode, runs}},

			"build test vet generate fmt fix mod get work tool": program{writes: "-o -coverprofile", commands: "-exec -toolexec", does: runs},
		}},
		"gofmt goimports gofumpt shfmt": program{values: "-r -i -local", words: true, does: when{"-w", writing, reading}},

		"cargo": both{custom(dropToolchain), program{values: "--config -Z --color -p --package", dir: "-C", writes: "--target-dir", does: verbs{
			"tree metadata search info locate-project pkgid": looks,

			"build b check c test t run r bench doc clippy fmt fix clean add remove rm update fetch vendor package nextest " +
				"generate-lockfile audit deny expand llvm-cov tarpaulin miri machete udeps outdated insta xtask " +
				"hack deb bloat flamegraph fuzz mutants semver-checks msrv sort geiger chef criterion asm zigbuild upgrade set-version": runs,

			"watch":                      program{values: "-x -w -i", commands: "-s --shell", does: mentions{"*", wraps, runs}},
			"sqlx":                       mentions{"prepare info", runs, ReasonDatabase},
			"make":                       tasks,
			"new init":                   rewrites,
			"install uninstall binstall": when{"--list", looks, when{"--root", when{"--path", program{writes: "--root", does: runs}, ReasonDownloadedCode}, ReasonGlobalInstall}},
			"publish yank owner release": when{"--dry-run", runs, ReasonPublish},
			"login logout":               ReasonCredentials,
		}}},
		"rustup asdf mise sdk": mentions{"show list ls which current check", looks, ReasonGlobalInstall},

		"make gmake just task mage ninja": program{values: "-o -W", reads: "-f --file", dir: "-C --directory",
			does: when{"--eval", ReasonInlineCode, when{"-n --dry-run --list", runs, both{custom(makefile), installing}}}},
		"cmake": program{values: "-S -G -D", writes: "-B --build", words: true, does: when{"--install", ReasonGlobalInstall,
			when{"-E", mentions{"rm remove remove_directory", skip{1, deletingTree}, skip{1, rewrites}}, installing}}},
		"meson scons bazel bazelisk buck2 xcodebuild": installing,

		"gcc g++ cc c++ clang clang++ rustc as ld nasm gfortran swiftc ghc nvcc": compiler,

		"mvn mvnw":                         builds("release:* *:push"),
		"gradle gradlew sbt ant lein mill": mentions{"publishToMavenLocal", runs, builds("publish* *:publish* release uploadArchives jib bootBuildImage")},
		"java":                             program{values: "-cp -classpath --class-path -p -m", words: true, leading: true, does: when{"-jar", interpreter{}, runs}},
		"javac kotlinc scalac":             program{writes: "-d", words: true, does: runs},
		"dotnet": program{writes: "-o --output", words: true, does: verbs{
			"build test run restore clean format publish pack watch add remove list sln msbuild vstest csharpier package": runs,

			"new":          mentions{"install uninstall", ReasonGlobalInstall, runs},
			"user-secrets": ReasonCredentials,

			"tool":     when{"-g --global", mentions{"list", looks, ReasonGlobalInstall}, runs},
			"workload": mentions{"list", looks, ReasonGlobalInstall},
			"nuget":    mentions{"push delete", ReasonPublish, mentions{"list", looks, ReasonWriteOutside}},
			"ef":       mentions{"drop 0", ReasonDestroyData, runs},
			otherVerb:  interpreter{},
		}},
		"swift zig dart flutter stack cabal dune gleam rebar3 nimble pod wasm-pack elm shards spago lake forge": mentions{"global", ReasonGlobalInstall, builds("upload push")},
		"goreleaser": when{"--snapshot", runs, verbs{"check build": runs, noVerb + " " + otherVerb: ReasonPublish}},
		"buf":        builds("push"),

		"rustfmt clang-format ktlint scalafmt google-java-format swiftformat taplo dprint buildifier ocamlformat ormolu fourmolu nixfmt cljfmt mdformat yamlfmt golines gci": rewrites,

		"golangci-lint staticcheck govulncheck gopls gosec gotestsum mockgen mockery stringer sqlc swag protoc ctest " +
			"clang-tidy cppcheck gcov lcov gcovr ar ranlib autoconf automake autoreconf pkg-config shellcheck hadolint " +
			"actionlint tflint tfsec semgrep swiftlint bats doxygen pdflatex xelatex latexmk typst ctags " +
			"msbuild kotlin scala scala-cli detekt checkstyle pmd jdeps conan vcpkg ccache sccache llvm-cov llvm-profdata " +
			"genhtml bear cpplint bison flex m4 libtoolize aclocal objcopy cross trunk wasm-opt wasmtime cbindgen bindgen " +
			"revive errcheck deadcode benchstat wire templ air ginkgo oapi-codegen protolint spectral vale typos lychee " +
			"kubeconform kube-linter checkov trivy gitleaks terraform-docs ansible-lint plantuml mmdc asciidoctor": runs,
		"ast-grep": program{values: "-p --pattern -r --rewrite -l --lang", does: when{"-U --update-all", rewrites, readingTree}},
		"convert magick ffmpeg optipng pngquant cwebp rsvg-convert pdftotext": program{values: "-i -f", words: true, does: custom(convertMedia)},
		"gdb lldb":                   program{values: "-ex -o -p", words: true, does: custom(debugger)},
		"hugo mdbook":                program{writes: "-d", does: tasks},
		"clojure clj bb crystal nim": program{words: true, does: when{"-e --eval", ReasonInlineCode, mentions{"eval", ReasonInlineCode, tasks}}},
		"pandoc dot":                 program{writes: "-o --output", does: both{reading, runs}},
	}
}

// dropToolchain removes cargo's +nightly.
func dropToolchain(c *call) {
	if fits(first(c.args), "+*") {
		c.args = c.args[1:]
	}
}

// makefile judges the file named with -f as the code that it is.
func makefile(c *call) {
	for _, name := range c.all("-f --file") {
		if name == "-" {
			name = "/dev/stdin"
		}
		c.runFile(name, "make")
	}
}

// convertMedia writes its last operand and reads the others.
func convertMedia(c *call) {
	for _, format := range c.all("-f") {
		if among(format, "alsa pulse oss jack openal sndio avfoundation dshow vfwcap v4l2 video4linux2 x11grab xcbgrab kmsgrab fbdev gdigrab") {
			c.flag(ReasonMicrophone)
		} else if hasHole(format) {
			c.flag(ReasonDynamic)
		}
	}
	c.touch(reading, append(c.all("-i"), c.operands...)...)
	c.touch(writing, after(c.operands, max(0, len(c.operands)-1))...)
	c.touch(writing, c.all("-o")...)
	if slices.ContainsFunc(c.operands, func(name string) bool { return strings.Contains(name, "://") }) {
		c.flag(ReasonUpload)
	}
}

// debugger allows running a project's program and looking at its stack.
func debugger(c *call) {
	for _, command := range c.all("-ex -o") {
		if !among(first(strings.Fields(command)), "bt backtrace where info list disassemble quit") && command != "run" {
			c.flag(ReasonInlineCode)
		}
	}
	if c.has("-p --pid -x -iex --eval-command --command") || c.in.text != "" {
		c.flag(ReasonUnseenCode)
	}
	c.runFile(first(c.operands), "")
}

// goInstall is everyday work when GOBIN keeps the programs in the project.
func goInstall(c *call) {
	if bin := c.value(c.st, "GOBIN"); !isAbs(bin) || !c.isWorkspace(c.follow(bin)) {
		c.flag(ReasonGlobalInstall)
	}
	runs.apply(c)
}
