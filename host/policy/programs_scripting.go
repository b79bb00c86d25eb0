package policy

import (
	"slices"
	"strings"
)

// An interpreter runs a file, its input, or code given with an option.
type interpreter struct {
	inline string // options whose value is code
	values string
	checks string // options with which it runs no file of the user's choosing
}

func (i interpreter) apply(c *call) {
	program{values: i.inline + " " + i.values, leading: true, does: looks}.apply(c)
	switch script := first(c.operands); {
	case c.has(i.inline):
		c.flag(ReasonInlineCode)
	case c.has(i.checks):
		runs.apply(c)
	case script == "" || script == "-":
		c.runCode(c.in, c.action)
	default:
		c.runFile(script, c.action)
		c.checkArguments()
	}
}

func nodePrograms() family {
	const global = "-g --global --location"
	installs := when{global, ReasonGlobalInstall, runs}
	fetchesAndRuns := program{values: "-p --package", commands: "-c --call", leading: true, does: custom(packageProgram)}
	manager := func(other behaviour) behaviour {
		return program{values: "--workspace --filter -F --registry --loglevel --tag", dir: "--prefix -C --dir --cwd", needs: npmAccess, does: verbs{
			"ls list ll la view info show why explain outdated search root prefix bin fund doctor ping whoami licenses query": looks,

			"install i in ci add update up upgrade uninstall remove rm un dedupe prune rebuild " + noVerb: installs,

			"test t start build pack version pkg": runs,
			"audit":                               mentions{"fix", runs, looks},
			"run run-script":                      custom(packageScript),
			"exec x dlx":                          fetchesAndRuns,
			"init":                                mentions{"*", ReasonDownloadedCode, edits},
			"create":                              ReasonDownloadedCode,
			"link unlink global self-update":      ReasonGlobalInstall,
			"login logout adduser token":          ReasonCredentials,
			"config c":                            verbs{"get list ls": looks, otherVerb: ReasonWriteOutside},
			"cache store pm":                      verbs{"ls list dir path verify status": looks, otherVerb: ReasonDeleteOutside},
			"set":                                 ReasonWriteOutside,

			"publish unpublish deprecate dist-tag owner access npm": when{"--dry-run", runs, ReasonPublish},

			otherVerb: other,
		}}
	}
	return family{
		"node nodejs tsx ts-node vite-node nodemon": interpreter{"-e --eval -p --print --exec", "-r --require --import --loader --env-file", "--test --check -c --run"},

		"npm":           manager(custom(npmWorkspace)),
		"pnpm yarn bun": when{"-e --eval", ReasonInlineCode, manager(custom(packageScript))},
		"npx pnpx bunx": fetchesAndRuns,
		"deno": verbs{
			"test check lint bench compile info doc cache add": runs,

			"fmt": rewrites, "task": tasks, "eval": ReasonInlineCode, "publish": ReasonPublish, "install": installs,
			"run": mentions{"http* npm:* jsr:*", ReasonDownloadedCode, interpreter{}},
		},
		"corepack nvm fnm volta": verbs{"ls list current use which": looks, otherVerb: ReasonGlobalInstall},

		"tsc vue-tsc jest vitest mocha ava tap c8 nyc karma cypress playwright vite next nuxt astro svelte-check webpack " +
			"rollup esbuild parcel tsup swc babel postcss tailwindcss sass typedoc storybook knip madge depcheck " +
			"react-scripts graphql-codegen": runs,
		"turbo nx lerna ng gulp grunt changeset": tasks,
		"prettier eslint stylelint biome oxlint": when{"--write -w --fix", rewrites, runs},
		"markdownlint markdownlint-cli2 cspell":  runs,
		"semantic-release release-it np vsce":    ReasonPublish,
		"prisma knex sequelize typeorm drizzle-kit": when{"--force-reset --accept-data-loss", ReasonDestroyData,
			mentions{"reset *drop* *rollback *undo* *revert", ReasonDestroyData, mentions{"deploy push execute", ReasonDatabase, runs}}},
	}
}

// npmWorkspace reads "npm -w name verb". In pnpm, -w takes no value.
func npmWorkspace(c *call) {
	if i := slices.Index(c.args, "-w"); i >= 0 && i < c.firstAt {
		c.exec(slices.Concat([]string{"npm"}, c.args[:i], after(c.args, i+2)))
		return
	}
	c.flag(ReasonUnknownProgram)
}

// packageScript runs a script of package.json or, as yarn and pnpm do when
// there is none, an installed program.
func packageScript(c *call) {
	switch name := first(c.operands); {
	case strings.Contains(name, "://"):
		c.flag(ReasonDownloadedCode)
	case name == "workspace":
		c.exec(append([]string{"yarn"}, after(c.args, c.firstAt+2)...))
	case !strings.HasPrefix(c.action, "npm") && among(name, "rimraf prisma knex wrangler vercel firebase node"):
		c.exec(c.args[c.firstAt:])
	}
	tasks.apply(c)
}

// packageProgram runs a package's program, which is fetched unless installed.
func packageProgram(c *call) {
	name := first(c.operands)
	bare, _, _ := strings.Cut(name, "@")
	switch {
	case c.has("-p --package --from") || strings.HasSuffix(c.action, "dlx"):
		c.flag(ReasonDownloadedCode)
	case programNamed(bare) != nil:
		c.exec(append([]string{bare}, c.operands[1:]...))
	case name != "" && !c.has("--no-install --no") && c.action != "pnpm exec" && c.stat(c.abs("node_modules/.bin/"+name)) == nil:
		c.flag(ReasonDownloadedCode)
	}
	runs.apply(c)
}

// inEnvironment runs a command among the project's installed packages, where a
// name that is not known is one of the project's tools.
func inEnvironment(c *call) {
	switch name := first(c.operands); {
	case strings.Contains(name, "://"):
		c.flag(ReasonDownloadedCode)
	case programNamed(name) != nil || strings.ContainsAny(name, "/"+hole):
		c.st = c.bind(c.st, "VIRTUAL_ENV", variable{[]string{c.abs(".venv")}, true})
		c.exec(c.operands)
	}
	runs.apply(c)
}

func pythonPrograms() family {
	run := program{values: "--with --python -p --extra --group --package -n --env-file", leading: true, does: custom(inEnvironment)}
	manager := verbs{
		"show list tree check graph info search export": looks,

		"install sync lock add remove uninstall update build init venv version env test fmt": when{"--system", ReasonGlobalInstall, runs},

		"run":              run,
		"publish upload":   ReasonPublish,
		"pip":              when{"--system", ReasonGlobalInstall, verbs{"list show freeze tree check": looks, otherVerb: runs}},
		"tool self python": verbs{"list dir find": looks, otherVerb: ReasonGlobalInstall},
	}
	django := mentions{"flush reset_db sqlflush zero dbshell", ReasonDestroyData, mentions{"shell", ReasonInlineCode, runs}}
	return family{
		"python pypy py ipython": custom(python),
		"pip": program{values: "-r -c -e -i --index-url", writes: "-t --target --prefix --root -d -w", does: verbs{
			"list show freeze check index inspect debug": looks,

			"install uninstall": custom(pipInstall),
			"download wheel":    runs,
			"config cache":      verbs{"list get dir info": looks, otherVerb: ReasonWriteOutside},
		}},
		"uv poetry pdm pipenv hatch rye flit pixi": program{dir: "--directory --project -C", does: manager},

		"uvx":                    program{values: "--from --with", leading: true, does: custom(packageProgram)},
		"pipx pyenv":             verbs{"list versions which": looks, "run": ReasonDownloadedCode, otherVerb: ReasonGlobalInstall},
		"conda mamba micromamba": verbs{"list info search activate deactivate": looks, "run": run, "env": verbs{"list export": looks, otherVerb: ReasonGlobalInstall}, otherVerb: ReasonGlobalInstall},
		"twine":                  verbs{"check": looks, otherVerb: ReasonPublish},
		"virtualenv":             rewrites,
		"alembic":                mentions{"downgrade", ReasonDestroyData, runs},
		"django-admin manage.py": django,
		"mkdocs":                 mentions{"gh-deploy", ReasonPublish, runs},
		"maturin":                mentions{"publish upload", ReasonPublish, runs},

		"black isort ruff autopep8 yapf autoflake pyupgrade": rewrites,
		"pytest py.test tox nox coverage mypy pyright ty flake8 pylint bandit pycodestyle pydocstyle vulture pip-compile " +
			"pip-audit sphinx-build uvicorn gunicorn flask jupyter streamlit behave yamllint codespell sqlfluff": runs,
	}
}

func python(c *call) {
	program{values: "-c -m -W -X", leading: true, does: looks}.apply(c)
	at := slices.IndexFunc(c.args[:c.firstAt], func(arg string) bool { return fits(arg, "-m* -*m") })
	if at < 0 || !c.has("-m") {
		interpreter{inline: "-c"}.apply(c)
		switch script := programName(first(c.operands)); script {
		case "manage.py":
			programNamed(script).apply(c)
		case "setup.py":
			mentions{"upload", ReasonPublish, mentions{"install", custom(pipInstall), looks}}.apply(c)
		}
		return
	}
	if fits(c.args[at], "-*m") {
		at++
	}
	switch module, args := first(c.all("-m")), after(c.args, at+1); {
	case among(module, "timeit code pdb") || hasHole(module):
		c.flag(ReasonInlineCode)
	case module == "venv":
		c.exec(append([]string{"virtualenv"}, args...))
	case module == "json.tool":
		c.exec(append([]string{"nl"}, args...))
	case programNamed(module) != nil:
		c.exec(append([]string{module}, args...))
	default:
		runs.apply(c)
	}
}

// pipInstall is everyday work only in an environment that belongs to the project.
func pipInstall(c *call) {
	local := c.has("-t --target --dry-run")
	if env := c.value(c.st, "VIRTUAL_ENV"); env != "" {
		local = local || c.isWorkspace(c.follow(c.abs(env)))
	}
	for in := c.origin; in != nil; in = in.wrapper {
		local = local || strings.Contains(in.argv[0], "/") && c.isWorkspace(c.followParent(c.abs(in.argv[0])))
	}
	if !local || c.has("--user --break-system-packages") {
		c.flag(ReasonGlobalInstall)
	}
	runs.apply(c)
}

func scriptingPrograms() family {
	return family{
		"ruby jruby": interpreter{"-e", "-I -r", "-c"},
		"perl":       custom(perl),
		"php":        both{interpreter{"-r", "-d -S", "-l -S"}, mentions{"migrate:fresh migrate:reset migrate:refresh db:wipe tinker", ReasonDestroyData, looks}},
		"lua luajit Rscript R julia elixir groovy tclsh": interpreter{inline: "-e -E --eval"},

		"bundle bundler":                program{leading: true, does: verbs{"exec": program{leading: true, does: custom(inEnvironment)}, "list show info outdated check": looks, noVerb + " " + otherVerb: runs}},
		"gem":                           verbs{"list search info env which contents": looks, "build": runs, "push yank owner": ReasonPublish, otherVerb: ReasonGlobalInstall},
		"rake rails":                    mentions{"runner r console c dbconsole", ReasonInlineCode, mentions{"release", ReasonPublish, mentions{"install", ReasonGlobalInstall, tasks}}},
		"composer":                      mentions{"global self-update", ReasonGlobalInstall, tasks},
		"mix":                           mentions{"hex.publish", ReasonPublish, mentions{"ecto.drop ecto.reset ecto.rollback", ReasonDestroyData, when{"-e", ReasonInlineCode, tasks}}},
		"cpan cpanm luarocks rbenv rvm": verbs{"list versions which": looks, otherVerb: ReasonGlobalInstall},

		"rubocop standardrb php-cs-fixer phpcbf pint stylua":                    rewrites,
		"rspec cucumber brakeman jekyll phpunit pest phpstan psalm phpcs prove": runs,
	}
}

// perl allows the one-liner that stands in for sed: a plain substitution.
func perl(c *call) {
	program{values: "-e -E", attached: "-i -M -m -I -F", does: looks}.apply(c)
	code := c.all("-e -E")
	if len(code) != 1 || !c.has("-p") || c.has("-M -m") || !isPlainSubstitution(code[0]) {
		interpreter{"-e -E", "-I", "-c"}.apply(c)
	} else if c.has("-i") {
		writing.apply(c)
	} else {
		reading.apply(c)
	}
}

func isPlainSubstitution(code string) bool {
	if len(code) < 4 || code[0] != 's' || !strings.ContainsAny(code[1:2], "/|#!") || fits(code, "*?{* *@{* *${* *[$* *{$* *"+hole+"*") {
		return false
	}
	rest := code[2:]
	for range 2 {
		rest = rest[min(len(delimited(rest, code[1]))+1, len(rest)):]
	}
	return strings.Trim(rest, "gimsx; ") == ""
}
