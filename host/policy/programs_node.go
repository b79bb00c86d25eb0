package policy

import (
	"cmp"
	"slices"
	"strings"
)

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

		"tsc vue-tsc jest vitest mocha ava tap c8 nyc karma cypress vite next nuxt astro svelte-check webpack " +
			"rollup esbuild parcel tsup swc babel postcss tailwindcss sass typedoc storybook knip madge depcheck " +
			"react-scripts graphql-codegen tsgo tsdown rspack rsbuild vue-cli-service remix gatsby docusaurus eleventy jasmine " +
			"uvu tsd publint attw size-limit commitlint lint-staged ts-prune depcruise openapi-typescript terser lessc svgo " +
			"serve http-server wait-on xo standard": runs,
		"playwright":                             when{"--with-deps", ReasonGlobalInstall, mentions{"install-deps", ReasonGlobalInstall, runs}},
		"shx":                                    program{leading: true, does: wraps},
		"kill-port fkill":                        ReasonKill,
		"turbo nx lerna ng gulp grunt changeset": tasks,
		"prettier eslint stylelint biome oxlint": when{"--write -w --fix", rewrites, runs},
		"markdownlint markdownlint-cli2 cspell":  runs,
		"semantic-release release-it np vsce ovsx gh-pages surge": ReasonPublish,
		"prisma knex sequelize sequelize-cli typeorm drizzle-kit": when{"--force-reset --accept-data-loss", ReasonDestroyData,
			mentions{"reset *drop* *rollback *undo* *revert *:down", ReasonDestroyData, mentions{"deploy push execute", ReasonDatabase, runs}}},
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

// riskyNodeTools are installed programs that a script is rarely named after.
const riskyNodeTools = "rimraf del-cli shx prisma knex sequelize sequelize-cli typeorm drizzle-kit wrangler vercel netlify firebase " +
	"supabase cdk serverless sls node tsx ts-node gh-pages semantic-release release-it np vsce husky kill-port pm2 playwright"

// packageScript runs a script of package.json or, as yarn and pnpm do when
// there is none, an installed program.
func packageScript(c *call) {
	switch name := first(c.operands); {
	case strings.Contains(name, "://"):
		c.flag(ReasonDownloadedCode)
	case fits(name, "release release:* ship"):
		c.flag(ReasonPublish)
	case name == "workspace":
		c.exec(append([]string{"yarn"}, after(c.args, c.firstAt+2)...))
	case !strings.HasPrefix(c.action, "npm") && among(name, riskyNodeTools):
		c.exec(c.args[c.firstAt:])
	}
	tasks.apply(c)
}

// packageProgram runs a package's program, which is fetched unless installed.
func packageProgram(c *call) {
	name := first(c.operands)
	bare := programOfPackage(name)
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

// programOfPackage drops a package's version, and knows the usual tools whose
// program has another name.
func programOfPackage(name string) string {
	if i := strings.LastIndex(name, "@"); i > 0 && !strings.ContainsAny(name[i:], ":/") {
		name = name[:i]
	}
	return cmp.Or(packagePrograms[name], name)
}

var packagePrograms = map[string]string{
	"@biomejs/biome": "biome", "@playwright/test": "playwright", "@angular/cli": "ng", "@changesets/cli": "changeset",
	"@tailwindcss/cli": "tailwindcss", "@11ty/eleventy": "eleventy", "@bufbuild/buf": "buf", "typescript": "tsc",
}
