package session

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/host/transcript"
	"github.com/sidecar/sidecar/sdk/wire"
)

const (
	defaultDiffChars = 4000
	maxMessageBytes  = 1024
)

var errNoHash = wire.Invalid("hash", "give a checkpoint's hash, or its position: 1 is the newest")

func wireCheckpoint(c checkpoint.Checkpoint) wire.Checkpoint {
	return wire.Checkpoint{Hash: c.Hash, Timestamp: c.Time.Format(time.RFC3339), Message: c.Message}
}

func checkpointsUnavailable(err error) error {
	return wire.Refuse(wire.CheckpointsUnavailable, "%v", err)
}

func (s *Session) ListCheckpoints(wire.SessionRef) (wire.Checkpoints, error) {
	result := wire.Checkpoints{Checkpoints: []wire.Checkpoint{}}
	folder, release, err := s.Checkpoints()
	if err != nil {
		if !errors.Is(err, errCheckpointsOff) {
			result.Reason = err.Error()
		}
		return result, nil
	}
	defer release()
	list, err := folder.List()
	if err != nil {
		return result, checkpointsUnavailable(err)
	}
	result.Enabled = true
	for _, each := range list {
		result.Checkpoints = append(result.Checkpoints, wireCheckpoint(each))
	}
	return result, nil
}

func (s *Session) CreateCheckpoint(p wire.CheckpointParams) (wire.Checkpoint, error) {
	if len(p.Message) > maxMessageBytes {
		return wire.Checkpoint{}, wire.Invalid("message", "longer than %d bytes; shorten it", maxMessageBytes)
	}
	folder, release, err := s.Checkpoints()
	if err != nil {
		return wire.Checkpoint{}, checkpointsUnavailable(err)
	}
	defer release()
	created, err := folder.Create(s.life, cmp.Or(p.Message, "taken by hand"))
	if err != nil {
		return wire.Checkpoint{}, checkpointsUnavailable(err)
	}
	s.setCheckpointFailure(nil)
	return wireCheckpoint(created), nil
}

// hashAt turns a position into a hash, and leaves anything else as it is.
func hashAt(folder *checkpoint.Folder, name string) (string, error) {
	if strings.Trim(name, "0123456789") != "" {
		return name, nil
	}
	list, err := folder.List()
	if err != nil {
		return "", err
	}
	position, err := strconv.Atoi(name)
	if err != nil || position < 1 || position > len(list) {
		return "", wire.Refuse(wire.InvalidCheckpoint, "Invalid checkpoint number %.20s: this folder has %d", name, len(list))
	}
	return list[position-1].Hash, nil
}

// DiffCheckpoint answers an unknown hash with an empty diff, as Hermes' clients expect.
func (s *Session) DiffCheckpoint(p wire.DiffParams) (wire.Diff, error) {
	result, err := s.ChangesSince(p)
	if errors.Is(err, checkpoint.ErrNotFound) {
		err = nil
	}
	return result, err
}

func (s *Session) ChangesSince(p wire.DiffParams) (result wire.Diff, err error) {
	if strings.TrimSpace(p.Hash) == "" {
		return result, errNoHash
	}
	folder, release, err := s.Checkpoints()
	if err != nil {
		return result, wire.Refuse(wire.InvalidCheckpoint, "%v", err)
	}
	defer release()
	hash, err := hashAt(folder, p.Hash)
	if errors.Is(err, wire.InvalidCheckpoint) {
		return result, err
	} else if err == nil {
		result.Stat, result.Diff, err = folder.Diff(s.life, hash)
	}
	if errors.Is(err, checkpoint.ErrNotFound) {
		return result, err
	} else if err != nil {
		return result, checkpointsUnavailable(err)
	}
	if runes, limit := []rune(result.Diff), cmp.Or(max(0, p.MaxChars), defaultDiffChars); len(runes) > limit {
		result.Diff, result.Truncated = string(runes[:limit]), true
	}
	return result, nil
}

// Restore takes one file or the whole tree back. The whole tree takes the latest turn along.
func (s *Session) Restore(p wire.RestoreParams) (wire.Restored, error) {
	if strings.TrimSpace(p.Hash) == "" {
		return wire.Restored{}, errNoHash
	}
	if p.FilePath != "" {
		result, _ := s.restoreFiles(p, false)
		return result, nil
	}
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := s.mustBeIdle(true); err != nil && (!p.DryRun || s.turn == nil) {
		return wire.Restored{}, err
	}
	return s.restoreTree(p)
}

// restoreTree needs writeMu, which keeps a turn from starting meanwhile.
func (s *Session) restoreTree(p wire.RestoreParams) (wire.Restored, error) {
	result, undidRestore := s.restoreFiles(p, false)
	if !result.Success {
		return result, nil
	}
	if undidRestore {
		result.HistoryRemoved = new(0)
		return result, nil
	}
	removed, err := s.dropLatestTurn(p.DryRun)
	result.HistoryRemoved = &removed
	return result, err
}

// dropLatestTurn needs writeMu and the history.
func (s *Session) dropLatestTurn(dryRun bool) (int, error) {
	start := transcript.LastTurn(s.history)
	if start < 0 {
		return 0, nil
	} else if dryRun {
		return len(s.history) - start, nil
	}
	c := s.change()
	c.row.Revision++
	removed := s.cutHistory(c, start)
	update := wire.Mutation{SessionID: s.ID, Operation: "rewind", RewoundCount: &removed, Revision: c.row.Revision, ExecutionGeneration: c.row.Generation}
	c.then(func() {
		s.emit(wire.SessionUpdated.Type, update)
		s.announceState()
	})
	return removed, s.commit(c)
}

// restoreFiles with ownTurn takes back nothing but this session's changes.
func (s *Session) restoreFiles(p wire.RestoreParams, ownTurn bool) (result wire.Restored, undidRestore bool) {
	options := checkpoint.Options{File: p.FilePath, All: p.All, DryRun: p.DryRun}
	if ownTurn {
		options.Session = s.ID
	}
	if inside, err := filepath.Rel(s.project, p.FilePath); err == nil && filepath.IsAbs(p.FilePath) {
		options.File = inside
	}
	folder, release, err := s.Checkpoints()
	if err != nil {
		return wire.Restored{Error: err.Error()}, false
	}
	defer release()
	var done checkpoint.Restored
	hash, err := hashAt(folder, p.Hash)
	if err == nil {
		done, err = folder.Restore(s.life, hash, options)
	}
	if ownTurn && errors.Is(err, checkpoint.ErrNotFound) {
		err = errors.New("that turn cannot be undone, because its checkpoint is no longer kept; /rollback lists those that are")
	}
	if err != nil {
		return wire.Restored{Error: err.Error()}, false
	}

	list := func(paths ...[]string) []string {
		return append([]string{}, slices.Sorted(slices.Values(slices.Concat(paths...)))...)
	}
	result = wire.Restored{
		Success: len(done.Failed) == 0, DryRun: p.DryRun, RestoredTo: done.To.Hash[:8], Reason: done.To.Message, Directory: s.project, File: p.FilePath,
		RestoredFiles: list(done.Restored, done.Deleted), DeletedFiles: list(done.Deleted), SkippedOversize: list(done.Oversize), SkippedIgnored: list(done.Ignored),
	}
	if !done.All {
		result.SkippedUserEdits = list(done.KeptUserEdits)
	}
	for _, failure := range done.Failed {
		result.FailedFiles = append(result.FailedFiles, failure.Path)
		result.Error = cmp.Or(result.Error, fmt.Sprintf("%d could not be restored, such as %s: %s", len(done.Failed), failure.Path, failure.Why))
	}
	return result, done.UndidRestore
}

// UndoTurn takes the latest turn back, with what it did to the files. It never
// makes do with an older checkpoint than the one that the turn began with.
func (s *Session) UndoTurn() (wire.Restored, error) {
	s.writeMu.Lock()
	defer s.writeMu.Unlock()
	if err := s.mustBeIdle(true); err != nil {
		return wire.Restored{}, err
	}
	if transcript.LastTurn(s.history) < 0 {
		return wire.Restored{Error: "there is no turn to undo"}, nil
	}
	start, found := s.latestTurnStart()
	switch {
	case s.row.State.Relay:
		return wire.Restored{Error: needsRemoteFiles("the turn cannot be undone").Error()}, nil
	case !found:
		removed, err := s.dropLatestTurn(false)
		return wire.Restored{Success: true, HistoryRemoved: &removed}, err
	case start.Failure != "":
		return wire.Restored{Error: "that turn cannot be undone, because a checkpoint failed: " + start.Failure}, nil
	}
	result, _ := s.restoreFiles(wire.RestoreParams{Hash: start.Checkpoint}, true)
	if !result.Success {
		return result, nil
	}
	removed, err := s.dropLatestTurn(false)
	result.HistoryRemoved = &removed
	return result, err
}
