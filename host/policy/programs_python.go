package policy

import (
	"slices"
	"strings"
)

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
	django := mentions{"flush reset_db reset_schema sqlflush zero dbshell", ReasonDestroyData, mentions{"shell", ReasonInlineCode, runs}}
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
		"ensurepip":              ReasonGlobalInstall,
		"keyring":                ReasonCredentials,
		"celery":                 mentions{"purge", ReasonDestroyData, mentions{"shutdown terminate", ReasonKill, runs}},
		"invoke inv poe":         tasks,
		"virtualenv":             rewrites,
		"alembic":                mentions{"downgrade", ReasonDestroyData, runs},
		"django-admin manage.py": django,
		"mkdocs":                 program{writes: "-d --site-dir", does: mentions{"gh-deploy", ReasonPublish, runs}},
		"sphinx-build":           program{values: "-b -M -c -D -j", does: skip{1, rewrites}},
		"maturin":                mentions{"publish upload", ReasonPublish, runs},

		"black isort ruff autopep8 yapf autoflake pyupgrade": rewrites,
		"pytest py.test tox nox coverage mypy pyright ty flake8 pylint bandit pycodestyle pydocstyle vulture pip-compile " +
			"pip-audit uvicorn gunicorn flask jupyter streamlit behave yamllint codespell sqlfluff " +
			"basedpyright pytype pyre pyrefly pyflakes radon deptry pipdeptree mutmut cython pyinstaller pdoc lint-imports djlint": runs,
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
	case module == "awscli":
		c.exec(append([]string{"aws"}, args...))
	case among(module, "zipfile tarfile compileall") && !anyAmong(args, "-l -t"):
		c.touch(writing, args...)
		runs.apply(c)
	case module == "http.server":
		c.args = args
		program{values: "-b --bind", dir: "-d --directory", does: runs}.apply(c)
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
