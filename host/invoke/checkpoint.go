package invoke

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/host/policy"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	maxChangedFiles = 200
	// maxUndoChecks bounds how many of a card's paths are looked at.
	maxUndoChecks = 256
)

// Undo is a session's checkpoints.
type Undo interface {
	// Checkpoints fails, with the reason, if the session has none.
	Checkpoints() (folder *checkpoint.Folder, release func(), err error)
	// CheckpointTurn is the turn that calls are now part of.
	CheckpointTurn() checkpoint.Turn
	// Checkpointed notes how the checkpoint before a call went.
	Checkpointed(hash string, failure error)
	// CheckpointFailure is why the latest attempt failed; nil if it did not.
	CheckpointFailure() error
}

// withCheckpoint runs a call that may write between a checkpoint and a look at what it changed.
func (b *batch) withCheckpoint(ctx context.Context, c *call, run func()) {
	if c.analysis.ReadOnly() || ctx.Err() != nil {
		run()
		return
	}
	folder, release, err := b.Session.Checkpoints()
	if err != nil {
		run()
		return
	}
	defer release()
	covered, err := folder.Begin(ctx, c.checkpointMessage(), b.Session.CheckpointTurn())
	if err != nil && ctx.Err() != nil {
		c.result = c.stoppedBeforeStart()
		return
	} else if err != nil {
		b.checkpointFailed(c, err)
		if c.approved() && c.request.Card.Undoable {
			c.result = c.failure(fmt.Errorf("nothing was run: the user approved this as a call that can be undone, but %s; make the call again to ask anew", c.record.CheckpointError))
		} else {
			run()
		}
		return
	}
	b.Session.Checkpointed(covered.Hash, nil)
	run()

	changes, err := covered.End(context.WithoutCancel(ctx)) // an interrupted call's changes count too
	if err != nil {
		b.checkpointFailed(c, err)
	}
	c.record.ChangedCount = len(changes)
	for _, change := range changes[:min(len(changes), maxChangedFiles)] {
		c.record.ChangedFiles = append(c.record.ChangedFiles, wire.ChangedFile{Path: change.Path, Kind: change.Kind})
	}
}

func (c *call) checkpointMessage() string {
	if c.runsCommand() {
		return fmt.Sprintf("before %s: %.60s", c.Name, firstLine(c.record.Command))
	}
	return "before " + c.Name
}

func (b *batch) checkpointFailed(c *call, err error) {
	repeated := b.Session.CheckpointFailure() != nil
	b.Session.Checkpointed("", err)
	c.record.CheckpointError = "its checkpoint failed: " + err.Error()
	if !repeated {
		b.Session.Emit(wire.StatusUpdate.Type, wire.Status{Kind: "warn", Text: "A checkpoint failed, so changes from here on cannot be undone: " + err.Error()})
	}
}

// describeUndo says on the card whether the call can be undone, and if not, why.
func (b *batch) describeUndo(c *call, card *wire.Prompt) {
	if c.analysis.ReadOnly() {
		return
	}
	folder, release, err := b.Session.Checkpoints()
	if err == nil {
		defer release()
		if err = b.Session.CheckpointFailure(); err != nil {
			err = fmt.Errorf("the last checkpoint failed: %w", err)
		}
	}
	if err == nil {
		err = c.beyondUndo(folder)
	}
	if card.Undoable, card.Undo = err == nil, "This can be undone."; err != nil {
		card.Undo = b.showLine("This cannot be fully undone: " + err.Error() + ".")
	}
}

func (c *call) beyondUndo(folder *checkpoint.Folder) error {
	var reasons []string
	add := func(reason string) {
		if reason != "" && len(reasons) < 3 && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	checked := 0
	for _, effect := range c.analysis.Effects {
		add(beyondFiles(effect))
		if changes := effect.Kind == policy.Write || effect.Kind == policy.Delete; !changes || !effect.IsPath {
			continue
		}
		for _, path := range effect.Paths(maxUndoChecks) {
			if checked++; checked > maxUndoChecks {
				add("it names too many files to check")
			} else if why := folder.Covers(path); why != "" {
				add(effect.Target + ": " + why)
			}
		}
	}
	if reasons == nil {
		return nil
	}
	return errors.New(strings.Join(reasons, "; "))
}

// beyondFiles names what an effect reaches that no checkpoint holds.
func beyondFiles(effect policy.Effect) string {
	switch {
	case effect.Kind == policy.Read && effect.Reason == policy.ReasonClaimed:
		return "checkpoints hold the project's files, and only the tool itself says that it changes nothing else"
	case effect.Kind == policy.Read:
		return ""
	case effect.Kind == policy.Network:
		return "it acts over the network"
	case effect.Kind == policy.System:
		return "it acts on the system"
	case effect.Kind == policy.Run, effect.Kind == policy.Unknown:
		return "checkpoints hold the project's files, and what it runs may change more"
	case strings.HasPrefix(effect.Action, "git "):
		return "checkpoints hold neither git's own history nor ignored files"
	case effect.Vague():
		return "what it changes is only known when it runs"
	case !effect.IsPath:
		return "it changes data that is not among the project's files, such as a database"
	}
	return ""
}
