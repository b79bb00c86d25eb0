package wire

import "encoding/json"

var (
	SessionMutate = method[MutateParams, Mutation]("session.mutate", "Changes a session, if it is still at the revision that the caller knows. docs/sessions.md has each operation's payload.")
	SessionSave   = method[SessionRef, Saved]("session.save", "Writes the JSON export to a new file in the home.")
	SessionExport = method[ExportParams, Export]("session.export", "Returns a session as a document. It writes nothing.")
	SessionSearch = method[SearchParams, SearchHits]("session.search", "Finds the sessions whose title or messages hold all the words, newest match first.")
	SessionEvents = method[EventsParams, Replay]("session.events.since", "Returns the events after a sequence number, while the host still has them.")

	SessionUpdated = event[Mutation]("session.updated", "A mutation's outcome. After one that changed the transcript, resume to get it.")
	SessionTitle   = event[Titled]("session.title", "The session has a new title.")
)

type MutateParams struct {
	SessionRef
	RequestID          string          `json:"request_id" doc:"Repeating it returns the stored result."`
	ExpectedRevision   int64           `json:"expected_revision"`
	Operation          string          `json:"operation" enum:"rename,archive,sidebar,rewind,branch,model,compress,delete,reset,import"`
	Payload            json.RawMessage `json:"payload"`
	ExpectedGeneration *int64          `json:"expected_generation,omitempty" doc:"Required for rewind, branch, model, compress, delete and reset."`
}

// The payloads of the operations.
type (
	RenamePayload struct {
		Title string `json:"title"`
	}
	ArchivePayload struct {
		Archived bool `json:"archived"`
	}
	Sidebar struct {
		Title    *string `json:"title,omitempty"`
		Archived *bool   `json:"archived,omitempty"`
		Hidden   *bool   `json:"hidden,omitempty"`
		Pinned   *bool   `json:"pinned,omitempty"`
		Unread   *bool   `json:"unread,omitempty"`
	}
	RewindPayload struct {
		TargetMessageID int64 `json:"target_message_id"`
	}
	BranchPayload struct {
		Title            string `json:"title,omitempty"`
		ThroughMessageID *int64 `json:"through_message_id,omitempty"`
	}
	ModelPayload struct {
		Model     string `json:"model"`
		Provider  string `json:"provider,omitempty"`
		Reasoning string `json:"reasoning,omitempty"`
		Confirm   bool   `json:"confirm,omitempty"`
	}
	CompressPayload struct {
		Focus    string `json:"focus,omitempty"`
		Preview  bool   `json:"preview,omitempty"`
		Partial  bool   `json:"partial,omitempty"`
		KeepLast *int   `json:"keep_last,omitempty"`
	}
	ImportPayload struct {
		Sessions []json.RawMessage `json:"sessions"`
	}
)

// Mutation is an operation's result. Beyond the first four, each sets only its own keys.
type Mutation struct {
	SessionID           string `json:"session_id"`
	Operation           string `json:"operation"`
	Revision            int64  `json:"revision"`
	ExecutionGeneration int64  `json:"execution_generation"`
	Sidebar

	RewoundCount      *int     `json:"rewound_count,omitempty"`
	TargetMessage     *Message `json:"target_message,omitempty"`
	NewHeadID         *int64   `json:"new_head_id,omitempty" doc:"0 if no message is left."`
	BranchedSessionID string   `json:"branched_session_id,omitempty"`
	Status            string   `json:"status,omitempty" enum:"switched,compressed,preview,unchanged,deleted,reset"`
	Model             string   `json:"model,omitempty"`
	Compressed        *int     `json:"compressed_count,omitempty" doc:"How many messages the summary stands, or would stand, for."`

	OK          bool     `json:"ok,omitempty"`
	Imported    *int     `json:"imported,omitempty"`
	Skipped     *int     `json:"skipped,omitempty"`
	ImportedIDs []string `json:"imported_ids,omitzero"`
	SkippedIDs  []string `json:"skipped_ids,omitzero" doc:"Those that exist already."`
	Detached    *int     `json:"detached,omitempty" doc:"Always 0: a session keeps its parent's id even if that is not here."`
	Errors      []string `json:"errors,omitzero" doc:"Always empty: an import is all or nothing."`
}

type Titled struct {
	SessionID string `json:"session_id"`
	Title     string `json:"title"`
}

type Saved struct {
	File string `json:"file"`
}

type ExportParams struct {
	SessionRef
	Format string `json:"format,omitempty" doc:"json (the default), md or html."`
	Redact bool   `json:"redact,omitempty" doc:"Masks whatever looks like a key."`
}

type Export struct {
	Format   string `json:"format" enum:"json,md,html"`
	Filename string `json:"filename"`
	Content  string `json:"content"`
}

type SearchParams struct {
	Query string `json:"query"`
	Limit *int   `json:"limit,omitempty" doc:"1 to 200; default 200."`
}

type SearchHits struct {
	Sessions []SearchHit `json:"sessions"`
}

type SearchHit struct {
	SessionRow
	Snippet string `json:"snippet"`
}

type EventsParams struct {
	SessionRef
	ReplayEpoch  string `json:"replay_epoch,omitempty"`
	LastSequence int64  `json:"last_sequence,omitempty"`
	LastSeen     int64  `json:"last_seen,omitempty" doc:"Another name for last_sequence."`
}

type Replay struct {
	Events           []json.RawMessage `json:"events" doc:"Each event's params."`
	Count            int               `json:"count"`
	LatestSeq        int64             `json:"latest_seq"`
	LastSequence     int64             `json:"last_sequence" doc:"The same as latest_seq."`
	Epoch            string            `json:"epoch" doc:"The same as replay_epoch."`
	ReplayEpoch      string            `json:"replay_epoch"`
	Truncated        bool              `json:"truncated"`
	SnapshotRequired bool              `json:"snapshot_required" doc:"The events are gone; resume the session."`
}
