package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sidecar/sidecar/host/checkpoint"
	"github.com/sidecar/sidecar/host/store"
	"github.com/sidecar/sidecar/host/transcript"
)

// maxUndoableTurns is how many turns remember the checkpoint that they began with.
const maxUndoableTurns = 20

var errCheckpointsOff = errors.New("checkpoints are off for this session")

func (m *Manager) openCheckpoints() *checkpoint.Store {
	c := m.Config.Checkpoints
	return checkpoint.NewStore(m.Home.Checkpoints(), m.userHome, []string{string(m.Home)}, checkpoint.Limits{
		MaxFileBytes: int64(c.MaxFileMB) << 20, MaxFiles: c.MaxFiles, Keep: c.Keep,
		MaxStoreBytes: int64(c.MaxStoreMB) << 20, MaxAge: time.Duration(min(c.MaxAgeDays, 36500)) * 24 * time.Hour,
	})
}

// undoState is a session's own part in its folder's checkpoints.
type undoState struct {
	mu      sync.Mutex
	release func() // set while the session keeps the folder open
	failure error
}

// Checkpoints returns the folder's, which all its sessions share.
func (s *Session) Checkpoints() (folder *checkpoint.Folder, release func(), err error) {
	switch {
	case s.current().State.Relay:
		return nil, nil, needsRemoteFiles("there are no checkpoints")
	case !s.options.Checkpoints && !s.manager.Config.Checkpoints.Enabled:
		return nil, nil, errCheckpointsOff
	case s.options.Remote != "":
		return nil, nil, errors.New("a remote machine has no checkpoints")
	case s.project == "":
		return nil, nil, errors.New("a session without a project has no checkpoints")
	}
	return s.manager.checkpoints.Folder(s.project)
}

// keepCheckpointsWarm scans the folder in the background, and has it watched until the session is no longer in use.
// It needs writeMu, which keeps it apart from shrink: that takes mu and undo.mu in the other order.
func (s *Session) keepCheckpointsWarm() {
	s.undo.mu.Lock()
	defer s.undo.mu.Unlock()
	if s.undo.release != nil || s.task != nil {
		return
	}
	folder, release, err := s.Checkpoints()
	if err != nil {
		return
	}
	ctx, stop := context.WithCancel(s.life)
	s.undo.release = stop
	go func() {
		defer release()
		if err := folder.Warm(ctx); err != nil && ctx.Err() == nil {
			s.manager.Log.Warn("the folder cannot be checkpointed", "folder", s.project, "error", err)
			s.setCheckpointFailure(err)
		}
		<-ctx.Done()
	}()
}

func (s *Session) letCheckpointsCool() {
	s.undo.mu.Lock()
	defer s.undo.mu.Unlock()
	if s.undo.release != nil {
		s.undo.release()
		s.undo.release = nil
	}
}

func (s *Session) setCheckpointFailure(err error) {
	s.undo.mu.Lock()
	defer s.undo.mu.Unlock()
	s.undo.failure = err
}

func (s callHost) CheckpointFailure() error {
	root := s.root()
	root.undo.mu.Lock()
	defer root.undo.mu.Unlock()
	return root.undo.failure
}

// latestTurnStart needs either lock, and the history.
func (s *Session) latestTurnStart() (start store.TurnStart, found bool) {
	if latest := transcript.LastTurn(s.history); latest >= 0 {
		for _, start := range s.row.State.TurnStarts {
			if start.MessageID == s.history[latest].ID {
				return start, true
			}
		}
	}
	return start, false
}

func (s callHost) CheckpointTurn() checkpoint.Turn {
	root := s.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	start, _ := root.latestTurnStart()
	return checkpoint.Turn{Session: root.ID, Start: start.Checkpoint}
}

// Checkpointed stores a turn's first checkpoint, and any failure, for undoing that turn.
func (s callHost) Checkpointed(hash string, failure error) {
	root := s.root()
	root.setCheckpointFailure(failure)
	root.writeMu.Lock()
	defer root.writeMu.Unlock()
	start := store.TurnStart{MessageID: root.history[transcript.LastTurn(root.history)].ID, Checkpoint: hash}
	starts := slices.Clone(root.row.State.TurnStarts)
	if last := len(starts) - 1; last >= 0 && starts[last].MessageID == start.MessageID {
		if failure == nil || starts[last].Failure != "" {
			return
		}
		starts = starts[:last]
	}
	if failure != nil {
		start.Failure = fmt.Sprintf("%.200s", failure)
	}
	c := root.change()
	c.row.State.TurnStarts = append(starts[max(0, len(starts)+1-maxUndoableTurns):], start)
	_ = root.commit(c) // it has logged the error, and the call's own record will meet it too
}
