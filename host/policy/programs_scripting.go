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
		c.flag(ReasonInlineCode) // with its input, which a grant must cover too
		c.scanInline(strings.Join(c.all(i.inline), "\n"))
	case slices.ContainsFunc(c.all(i.values), func(module string) bool { return fits(module, "data:* http:* https:*") }):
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

// inEnvironment runs a command among the project's installed packages, where a
// name that is not known is one of the project's tools.
func inEnvironment(c *call) {
	switch name := first(c.operands); {
	case strings.Contains(name, "://"):
		c.flag(ReasonDownloadedCode)
	case programNamed(name) != nil || strings.ContainsAny(name, "/"+hole):
		c.st = c.bind(c.st, "VIRTUAL_ENV", variable{[]string{c.abs(".venv")}, true})
		c.exec(c.operands)
	default:
		c.runTasks()
	}
	runs.apply(c)
}

func scriptingPrograms() family {
	return family{
		"ruby jruby":         interpreter{"-e", "-I -r", "-c"},
		"perl":               custom(perl),
		"php":                both{interpreter{"-r", "-d -S", "-l -S"}, mentions{"tinker", ReasonInlineCode, mentions{"artisan *console", tasks, looks}}},
		"artisan console":    mentions{"tinker", ReasonInlineCode, tasks},
		"cap kamal fastlane": mentions{"test tests scan lanes", runs, ReasonPublish},
		"lua luajit Rscript R julia elixir groovy tclsh": interpreter{inline: "-e -E --eval"},

		"bundle bundler":                program{leading: true, does: verbs{"exec": program{leading: true, does: custom(inEnvironment)}, "list show info outdated check": looks, noVerb + " " + otherVerb: runs}},
		"gem":                           verbs{"list search info env which contents": looks, "build": runs, "push yank owner": ReasonPublish, otherVerb: ReasonGlobalInstall},
		"rake rails":                    mentions{"runner r console c dbconsole", ReasonInlineCode, mentions{"release", ReasonPublish, mentions{"install", ReasonGlobalInstall, tasks}}},
		"composer":                      mentions{"global self-update", ReasonGlobalInstall, tasks},
		"mix":                           mentions{"hex.publish", ReasonPublish, mentions{"ecto.drop ecto.reset ecto.rollback", ReasonDestroyData, when{"-e", ReasonInlineCode, tasks}}},
		"cpan cpanm luarocks rbenv rvm": verbs{"list versions which": looks, otherVerb: ReasonGlobalInstall},

		"rubocop standardrb php-cs-fixer phpcbf pint stylua":                                                                             rewrites,
		"rspec cucumber brakeman jekyll phpunit pest phpstan psalm phpcs prove srb steep reek yard erblint behat rector busted luacheck": runs,
	}
}
