package policy

import (
	"cmp"
	"path"
	"strings"
)

func gitPrograms() family {
	return family{
		"git": program{values: "-c --git-dir --work-tree --namespace --config-env", dir: "-C",
			leading: true, abbreviated: true, does: both{custom(gitGlobals), gitVerbs()}},
		"gh glab": program{values: "-R --repo", needs: gitAccess, does: forgeVerbs()},
		"hg svn jj": verbs{
			"status st diff log show info blame annotate cat ls list root summary": looks,
			"add commit describe new": edits,
			"push":                    ReasonPublish,
			"revert purge strip":      ReasonDiscardWork,
		},
		"pre-commit lefthook husky": verbs{"run validate-config autoupdate": runs, otherVerb + " " + noVerb: ReasonGitSettings},
	}
}

func gitVerbs() verbs {
	discards := ReasonDiscardWork
	message := "-m --message -C -c --author --date"
	shows := program{values: "-S -G -L -n --grep", writes: "--output", does: when{"--no-index", readingTree, looks}}
	fetches := program{commands: "--upload-pack", needs: gitAccess, does: edits}
	dryRun := func(otherwise behaviour) behaviour { return when{"-n --dry-run", looks, otherwise} }
	return verbs{
		"status": when{"-s --short --porcelain", custom(trackedFiles), looks},

		"blame annotate shortlog describe rev-list ls-tree cat-file show-ref show-branch for-each-ref name-rev " +
			"merge-base merge-tree cherry count-objects check-ignore check-attr check-ref-format verify-commit verify-tag " +
			"fsck var whatchanged range-diff diff-tree diff-index diff-files patch-id stripspace": looks,

		"add stage mv update-index write-tree commit-tree pack-refs repack rerere sparse-checkout": edits,

		"init":        program{values: "-b --initial-branch", does: when{"--template", ReasonGitSettings, both{edits, writing}}},
		"maintenance": verbs{"run": edits},
		"hash-object": program{values: "-t", does: both{reading, when{"-w", edits, looks}}},
		"log show":    shows,
		"diff":        both{shows, when{"--name-only", custom(trackedFiles), looks}},
		"ls-files":    custom(trackedFiles),
		"grep":        program{values: "-e", attached: "-O", does: when{"-O --open-files-in-pager", ReasonInlineCode, when{"-l", custom(trackedFiles), looks}}},
		"rev-parse":   when{"--show-toplevel", custom(repositoryRoot), looks},
		"ls-remote":   program{commands: "--upload-pack", needs: gitAccess, does: looks},

		"commit merge cherry-pick revert am": program{values: message, reads: "-F --file", needs: signingAccess, does: edits},

		"rebase": program{commands: "-x --exec", needs: signingAccess, does: edits},
		"apply": when{"--check --stat --numstat", looks, when{"--unsafe-paths", ReasonWriteOutside,
			when{"-R --reverse", mentions{"*", edits, discards}, edits}}},
		"format-patch archive": program{writes: "-o --output --output-directory", does: edits},
		"bundle":               verbs{"create": custom(func(c *call) { c.touch(writing, first(c.operands)) }), otherVerb: looks},
		"fetch pull":           both{fetches, custom(gitFetch)},
		"clone":                program{values: "-b --branch --depth -o --filter -j", commands: "-u --upload-pack", needs: gitAccess, does: custom(gitClone)},
		"push":                 program{values: "-o", commands: "--receive-pack --exec", needs: gitAccess, does: dryRun(custom(gitPush))},
		"send-email":           ReasonUpload,
		"credential":           ReasonCredentials,
		"config":               program{values: "-f --file --type --default", does: custom(gitConfig)},

		"reset":   when{"--hard --merge", discards, edits},
		"clean":   program{values: "-e --exclude", does: dryRun(discards)},
		"restore": program{values: "-s --source", does: when{"-S --staged", when{"-W --worktree", discards, edits}, discards}},
		"switch":  program{values: "-c -C", does: when{"-f --force --discard-changes -C --force-create", discards, edits}},
		"rm":      dryRun(when{"--cached", edits, when{"-f --force -r", discards, edits}}),
		"gc":      when{"--prune", discards, edits},
		"prune":   dryRun(discards),

		"checkout":     program{values: "-b -B --orphan", does: custom(gitCheckout)},
		"symbolic-ref": skip{1, mentions{"*", edits, when{"-d --delete", discards, looks}}},
		"branch": program{values: "--contains --merged --no-merged --sort --format --points-at",
			does: when{"-D -M -C -f --force", discards, when{"-l --list", looks, when{"-u --set-upstream-to --unset-upstream", edits, mentions{"*", edits, looks}}}}},
		"tag": program{values: message + " --sort --contains --points-at", needs: signingAccess,
			does: when{"-d --delete -f --force", discards, when{"-l --list", looks, mentions{"*", edits, looks}}}},

		"filter-branch filter-repo update-ref replace checkout-index read-tree": discards,

		"stash":    program{values: "-m --message", does: verbs{"list show": looks, "drop clear": discards, noVerb + " " + otherVerb: edits}},
		"reflog":   verbs{"expire delete drop": discards, otherVerb: looks},
		"notes":    verbs{"list show": looks, "remove prune": discards, otherVerb: edits},
		"bisect":   program{leading: true, does: verbs{"run": program{leading: true, does: both{edits, wraps}}, "log": looks, otherVerb: edits}},
		"remote":   verbs{"show get-url": program{needs: gitAccess, does: looks}, "update prune": fetches, "add rename": edits, otherVerb: ReasonGitSettings},
		"lfs":      verbs{"ls-files status env": looks, "pull fetch checkout track untrack": fetches, "push": ReasonPublish},
		"worktree": program{values: "-b -B", does: verbs{"list": looks, "add": custom(gitWorktree), "remove": when{"-f --force", discards, deleting}, "prune lock unlock": edits}},
		"submodule": verbs{
			"status summary":       looks,
			"update init sync add": when{"-f --force", discards, fetches},
			"deinit":               discards,
			"foreach":              program{leading: true, does: custom(joinedScript)},
		},
	}
}

// plainGitSettings can neither start a program nor redirect a push.
const plainGitSettings = "user.* color.* advice.* init.defaultbranch pull.* push.default push.autosetupremote fetch.prune " +
	"core.autocrlf core.eol core.filemode core.quotepath core.ignorecase core.whitespace commit.gpgsign tag.gpgsign " +
	"log.* status.* rebase.* rerere.* branch.* diff.renames diff.algorithm diff.noprefix merge.conflictstyle merge.ff safe.directory"

func isPlainGitSetting(key, value string) bool {
	key = strings.ToLower(key)
	return fits(key, plainGitSettings) ||
		among(key, "core.pager core.editor sequence.editor") && (value == "" || among(value, harmlessCommands))
}

func gitGlobals(c *call) {
	for _, setting := range c.all("-c") {
		if key, value, _ := strings.Cut(setting, "="); !isPlainGitSetting(key, value) {
			c.flag(ReasonGitSettings)
		}
	}
	if c.has("--config-env") || c.get("--exec-path") != "" {
		c.flag(ReasonGitSettings)
	}
	for _, dir := range c.all("--git-dir --work-tree") {
		if !c.inProject(c.follow(c.abs(dir))) {
			c.chdir(dir)
		}
	}
}

func gitConfig(c *call) {
	words, verb := c.operands, ""
	if among(first(words), "get list set unset edit rename-section remove-section") {
		verb, words = words[0], words[1:]
	}
	changes := verb != "" || len(words) > 1 || c.has("--unset --unset-all -e --edit --remove-section")
	switch {
	case !changes || among(verb, "get list") || c.has("--get --get-all --get-regexp --get-urlmatch -l --list"):
		c.touch(reading, c.all("-f --file")...)
	case c.has("--global --system -f --file") || !isPlainGitSetting(first(words), first(after(words, 1))):
		c.flag(ReasonGitSettings)
	default:
		edits.apply(c)
	}
}

func gitPush(c *call) {
	when{"-f --force --force-with-lease -d --delete --mirror --prune", ReasonForcePush,
		mentions{"+* :*", ReasonForcePush, ReasonPublish}}.apply(c)
}

// gitCheckout tells switching branches from throwing away a file's changes.
func gitCheckout(c *call) {
	name := first(c.operands)
	switch {
	case c.has("-f --force -B -p --patch --ours --theirs --pathspec-from-file"), c.dashesAt >= 0 && c.dashesAt < len(c.operands):
		c.flag(ReasonDiscardWork)
	case !c.has("-b --orphan -t --track --detach") && (c.namesFile(name) || len(c.operands) > 1):
		c.flag(ReasonDiscardWork)
	default:
		edits.apply(c)
	}
}

// namesFile guesses from its spelling what a name is, unless the disk knows.
func (c *call) namesFile(name string) bool {
	switch {
	case name == "":
		return false
	case fits(name, ". .* */ :*") || hasWildcard(name) || c.stat(c.abs(name)) != nil:
		return true
	case fits(name, "feature/* feat/* fix/* bugfix/* hotfix/* chore/* release/* origin/* upstream/* dependabot/* renovate/*"):
		return false
	}
	extension := strings.TrimPrefix(path.Ext(name), ".")
	return fits(name, "*file README LICENSE src src/* lib/* internal/* pkg/* cmd/* app/* tests/*") ||
		extension != "" && extension != "x" && !strings.ContainsAny(extension, "0123456789-")
}

// gitFetch flags a forced fetch into a local branch.
func gitFetch(c *call) {
	for _, refspec := range after(c.operands, 1) {
		if fits(refspec, "*:*") && (refspec[0] == '+' || c.has("-f --force")) && !fits(refspec, "*:refs/remotes/*") {
			c.flag(ReasonDiscardWork)
		}
	}
}

func gitClone(c *call) {
	if c.has("-c --config --template") {
		c.flag(ReasonGitSettings)
	}
	c.save(cmp.Or(first(after(c.operands, 1)), strings.TrimSuffix(path.Base(first(c.operands)), ".git")), download)
}

func gitWorktree(c *call) {
	c.touch(writing, first(c.operands))
	edits.apply(c)
}

func trackedFiles(c *call) {
	c.result.out = pathStream(someFiles)
	if c.action == "git ls-files" && len(c.operands) == 1 && fits(c.operands[0], "*.*") && !strings.Contains(c.operands[0], "/") {
		c.result.out = pathStream(everything + "/" + c.operands[0])
	}
}

func repositoryRoot(c *call) {
	for dir := c.follow(c.cwd); isAbs(dir) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if c.stat(dir+"/.git") != nil {
			c.print(dir + "\n")
			return
		}
	}
	if c.inProject(c.follow(c.cwd)) {
		c.print(c.project + "\n")
	}
}

func forgeVerbs() verbs {
	noun := verbs{
		"list ls view status diff checks watch get trace": looks,

		"checkout clone download": program{writes: "-D --dir -O --output", does: both{edits, skip{1, writing}}},
		"create upload":           ReasonPublish,
		otherVerb:                 ReasonRemoteChange,
	}
	return verbs{
		"pr mr issue repo release run workflow gist label cache project ci secret variable ruleset ssh-key gpg-key": noun,

		"search status": looks,
		"auth":          verbs{"status": when{"-t --show-token", ReasonCredentials, looks}, otherVerb: ReasonCredentials},
		"extension":     verbs{"list": looks, otherVerb: ReasonGlobalInstall},
		"api": program{values: "-X --method -f -F --field --raw-field -H -q --jq --input", does: custom(func(c *call) {
			if method := c.get("-X --method"); !strings.EqualFold(method, "GET") && (method != "" || c.has("-f -F --field --raw-field --input")) {
				c.flag(ReasonRemoteChange)
			}
		})},
	}
}
