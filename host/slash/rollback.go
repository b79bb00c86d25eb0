package slash

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxListedFiles = 40
	diffChars      = 200_000
)

func takeCheckpoint(c Context, message string) (wire.CommandResult, error) {
	_, err := c.Session.CreateCheckpoint(wire.CheckpointParams{Message: message})
	return say(err, "Checkpoint taken; it is number 1.")
}

func diff(c Context, which string) (wire.CommandResult, error) {
	if list, err := c.Session.ListCheckpoints(c.ref()); len(list.Checkpoints) == 0 {
		return say(err, "%s", noCheckpoints(list))
	}
	result, err := c.Session.ChangesSince(wire.DiffParams{Hash: cmp.Or(which, "1"), MaxChars: diffChars})
	if errors.Is(err, checkpoint.ErrNotFound) {
		err = wire.Refuse(wire.InvalidCheckpoint, "%v", err)
	}
	if result.Truncated {
		result.Diff += "\n[The diff goes on.]"
	}
	return say(err, "%s", cmp.Or(strings.Trim(result.Stat+"\n"+result.Diff, "\n"), "Nothing has changed since that checkpoint."))
}

func noCheckpoints(list wire.Checkpoints) string {
	if list.Enabled {
		return "This folder has no checkpoints yet."
	}
	return "There are no checkpoints: " + cmp.Or(list.Reason, "they are off for this session") + "."
}

// rollback takes: N [--all] [--dry-run] [FILE], where the file's name is the rest of the line.
func rollback(c Context, arg string) (wire.CommandResult, error) {
	if arg == "" {
		return listCheckpoints(c)
	}
	var p wire.RestoreParams
	for arg != "" && p.FilePath == "" {
		word, rest, _ := strings.Cut(arg, " ")
		switch {
		case word == "--all":
			p.All = true
		case word == "--dry-run", word == "--preview":
			p.DryRun = true
		case strings.HasPrefix(word, "--"), p.Hash != "" && strings.Contains(arg, " --"):
			return wire.CommandResult{}, wire.Invalid("command", "use /rollback N [--dry-run] [--all] [FILE], with the file last")
		case p.Hash == "":
			p.Hash = word
		default:
			p.FilePath = arg
		}
		arg = strings.TrimSpace(rest)
	}
	return describeRestore(c.Session.Restore(p))
}

func listCheckpoints(c Context) (wire.CommandResult, error) {
	list, err := c.Session.ListCheckpoints(c.ref())
	position := 0
	return say(err, "%s", lines(list.Checkpoints, noCheckpoints(list), func(each wire.Checkpoint) string {
		position++
		when, _ := time.Parse(time.RFC3339, each.Timestamp) // the session wrote it
		return fmt.Sprintf("%2d  %.8s  %s  %s", position, each.Hash, when.Format(time.DateTime), each.Message)
	}))
}

func undo(c Context, arg string) (wire.CommandResult, error) {
	if arg != "" {
		return wire.CommandResult{}, wire.Invalid("command", "/undo takes nothing after it; for a preview or an earlier point, use /rollback N [--dry-run]")
	}
	result, err := c.Session.UndoTurn()
	if !result.Success || result.RestoredTo != "" {
		return describeRestore(result, err)
	}
	files := "Files stay as they are: this session has no checkpoint for that turn."
	if list, _ := c.Session.ListCheckpoints(c.ref()); !list.Enabled {
		files = "Files stay as they are. " + noCheckpoints(list)
	}
	return say(err, "Took the latest turn out of the conversation. %s", files)
}

func describeRestore(r wire.Restored, err error) (wire.CommandResult, error) {
	if err == nil && !r.Success {
		err = wire.Refuse(wire.InvalidCheckpoint, "%s", r.Error)
	}
	var text strings.Builder
	section := func(done, planned string, paths []string) {
		if r.DryRun {
			done = planned
		}
		if len(paths) > maxListedFiles {
			paths = append(paths[:maxListedFiles:maxListedFiles], fmt.Sprintf("and %d more", len(paths)-maxListedFiles))
		}
		if len(paths) > 0 {
			fmt.Fprintf(&text, "%s:\n", done)
		}
		for _, path := range paths {
			fmt.Fprintf(&text, "  %s\n", checkpoint.Quoted(path))
		}
	}
	fmt.Fprintf(&text, "Checkpoint %s, %s\n", r.RestoredTo, r.Reason)
	isDeleted := func(path string) bool { _, found := slices.BinarySearch(r.DeletedFiles, path); return found }
	section("Restored", "Would restore", slices.DeleteFunc(slices.Clone(r.RestoredFiles), isDeleted))
	section("Deleted", "Would delete", r.DeletedFiles)
	section("Kept your edits in", "Would keep your edits in", r.SkippedUserEdits)
	section("Too large to be covered", "Too large to be covered", r.SkippedOversize)
	section("Ignored, and not covered", "Ignored, and not covered", r.SkippedIgnored)
	if len(r.RestoredFiles) == 0 {
		text.WriteString("No file had to change.\n")
	}
	if removed := r.HistoryRemoved; removed != nil && *removed > 0 {
		section("Took out of the conversation", "Would take out of the conversation", []string{fmt.Sprintf("the latest turn, of %d messages", *removed)})
	}
	if !r.DryRun && len(r.RestoredFiles) > 0 {
		text.WriteString("Rolling back to 1 brings the files back as they were just now.")
	}
	return say(err, "%s", text.String())
}
