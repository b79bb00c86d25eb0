package policy

import (
	"slices"
	"strings"
	"unicode"
)

// outputOptions are how tools commonly name what they write.
const outputOptions = "-o *-out *-output *-output-* *-outputfile *-outdir *-out-dir *-outfile *-out-file *-report* *-junit* " +
	"*-coverage*dir* *-dest *-destination *-basetemp *-target-dir *-build-dir *-dist-dir *-results-dir* *-log-file " +
	"*-manifest-path *-pack-destination -*_out -*outputdir* -*-site-dir -*-html -*-archivepath destdir"

// checkArguments judges the paths handed to a tool whose options are not
// described: credentials, and output that goes beyond the project.
func (c *call) checkArguments() {
	previous := ""
	for _, arg := range c.args {
		option, value, joined := strings.Cut(arg, "=")
		if !joined {
			option, value = previous, arg
		}
		previous = arg
		if within(value, "~") {
			value = c.home + value[1:]
		}
		if !isAbs(value) && !strings.HasPrefix(value, "..") || !c.spend(len(value)*8) {
			continue
		}
		if fits(strings.ToLower(option), outputOptions) {
			c.touch(writing, value)
		} else if e, _ := c.places.touch(reading, c.abs(value)); e.Reason == ReasonCredentials {
			c.add(c.effect(e))
		}
	}
}

// runTasks judges tasks by name, since some say that they reach beyond the project.
func (c *call) runTasks() {
	names := c.operands
	if c.dashesAt > 0 && c.dashesAt < len(names) && c.action != "make" {
		names = names[:c.dashesAt] // the rest are the task's own arguments
	}
	for _, task := range names {
		if reason := taskRisk(task); reason != "" {
			c.flag(reason)
		}
	}
	runs.apply(c)
}

func taskRisk(task string) Reason {
	words := taskWords(task)
	switch {
	case strings.ContainsAny(task, "=/") || anyAmong(words, "test tests check lint dry"):
	case isReleaseTask(task), len(words) > 1 && anyAmong(words, "push upload") && anyAmong(words, "docker image images release"):
		return ReasonPublish
	case anyAmong(words, "db database schema migrate migration migrations flyway liquibase ecto fixtures") &&
		anyAmong(words, "drop reset wipe purge fresh refresh rollback revert undo truncate down clean load replant"),
		anyAmong(words, "destroy nuke"):
		return ReasonDestroyData
	case first(words) == "credentials":
		return ReasonCredentials
	}
	return ""
}

// taskWords splits db:drop, db_drop and dbDrop alike.
func taskWords(task string) []string {
	var b strings.Builder
	for i, char := range task {
		if char == '_' || i > 0 && unicode.IsUpper(char) && unicode.IsLower(rune(task[i-1])) {
			b.WriteByte(' ')
		}
		if char != '_' {
			b.WriteRune(unicode.ToLower(char))
		}
	}
	return wordsOf(b.String())
}

func isReleaseTask(name string) bool {
	return fits(name, "deploy deploy-* deploy:* deploy_* *:deploy publish publish-* publish:* *:publish")
}

// hasDownloadedTasks reports whether the script fetched the code that a build
// tool would run here.
func (c *call) hasDownloadedTasks() bool {
	if len(c.written) == 0 {
		return false
	}
	dir := c.follow(c.cwd)
	return slices.ContainsFunc(strings.Fields("Makefile makefile GNUmakefile justfile package.json"), func(name string) bool {
		return c.wasDownloaded(dir + "/" + name)
	})
}
