package wire

var (
	RollbackList    = method[SessionRef, Checkpoints]("rollback.list", "Lists the checkpoints of the session's folder, newest first.")
	RollbackCreate  = method[CheckpointParams, Checkpoint]("rollback.create", "Takes a checkpoint by hand.")
	RollbackDiff    = method[DiffParams, Diff]("rollback.diff", "Shows what has changed since a checkpoint.")
	RollbackRestore = method[RestoreParams, Restored]("rollback.restore", "Takes files back to a checkpoint, keeping the user's own edits. A failure is a result, not an error.")
)

type Checkpoints struct {
	Enabled     bool         `json:"enabled"`
	Checkpoints []Checkpoint `json:"checkpoints"`
	Reason      string       `json:"reason,omitempty" doc:"Why this session has none although they were asked for."`
}

type Checkpoint struct {
	Hash      string `json:"hash"`
	Timestamp string `json:"timestamp" doc:"ISO 8601."`
	Message   string `json:"message"`
}

type CheckpointParams struct {
	SessionRef
	Message string `json:"message,omitempty"`
}

type DiffParams struct {
	SessionRef
	Hash     string `json:"hash" doc:"A hash, or a position: 1 is the newest."`
	MaxChars int    `json:"max_chars,omitempty" doc:"Where diff is cut. Default 4000."`
}

type Diff struct {
	Stat      string `json:"stat"`
	Diff      string `json:"diff"`
	Truncated bool   `json:"truncated,omitempty"`
}

type RestoreParams struct {
	SessionRef
	Hash     string `json:"hash" doc:"A hash, or a position: 1 is the newest."`
	FilePath string `json:"file_path,omitempty" doc:"Only this file, whoever changed it. The conversation stays as it is."`
	All      bool   `json:"all,omitempty" doc:"Also takes back the user's own edits."`
	DryRun   bool   `json:"dry_run,omitempty" doc:"Says what would happen, and changes nothing."`
}

// Restored names files by their paths within the folder.
type Restored struct {
	Success        bool   `json:"success"`
	Error          string `json:"error,omitempty"`
	DryRun         bool   `json:"dry_run,omitempty"`
	RestoredTo     string `json:"restored_to,omitempty"`
	Reason         string `json:"reason,omitempty" doc:"The checkpoint's message."`
	Directory      string `json:"directory,omitempty"`
	File           string `json:"file,omitempty"`
	HistoryRemoved *int   `json:"history_removed,omitempty" doc:"How many messages went with the latest turn."`

	RestoredFiles    []string `json:"restored_files,omitzero" doc:"Everything that was taken back, deleted files too."`
	DeletedFiles     []string `json:"deleted_files,omitzero"`
	SkippedUserEdits []string `json:"skipped_user_edits,omitzero"`
	SkippedOversize  []string `json:"skipped_oversize,omitzero"`
	SkippedIgnored   []string `json:"skipped_ignored,omitzero"`
	FailedFiles      []string `json:"failed_files,omitempty"`
}

// Changes is what a call did to the project's files. It is empty without checkpoints.
type Changes struct {
	ChangedFiles    []ChangedFile `json:"changed_files,omitempty" doc:"The first 200."`
	ChangedCount    int           `json:"changed_count,omitempty"`
	CheckpointError string        `json:"checkpoint_error,omitempty" doc:"Why this call cannot be undone, although checkpoints are on."`
}

type ChangedFile struct {
	Path string `json:"path"`
	Kind string `json:"kind" enum:"added,modified,deleted"`
}
