import type { ConnectionState } from "./store.js";
import type { Info, Pending, Prompt, Status, Usage, VoiceState } from "./wire.js";

export interface UserEntry {
  kind: "user";
  /** Unique, and kept when an entry moves from `live` to `messages`. */
  key: number;
  text: string;
  /** Set on a message that began no turn. */
  via?: "steer" | "host";
  /** The id for a rewind or a branch. Only entries from a snapshot have it; `refresh()` takes one. */
  rowId?: number;
}

export interface AssistantEntry {
  kind: "assistant";
  key: number;
  text: string;
  /** Empty in entries from a snapshot. */
  reasoning: string;
  rowId?: number;
}

export interface CallEntry {
  kind: "call";
  key: number;
  toolId: string;
  /** Set on a call that another call made. */
  parentId?: string;
  name: string;
  args: unknown;
  /** One line that says what it does. Empty in entries from a snapshot, and for a call that did not run. */
  context: string;
  /** The end of the live output, at least 64 Ki characters of it. Empty once the call has settled. */
  output: string;
  /** The tool's JSON result, or its text. This and the rest are set once the call has settled. */
  result?: unknown;
  resultText?: string;
  /** A snapshot has none of these three. */
  isError?: boolean;
  diff?: string;
  seconds?: number;
}

/** A status line, or how a turn ended badly. The host does not store these. */
export interface NoticeEntry {
  kind: "notice";
  key: number;
  level: Status["kind"] | "error" | "interrupted";
  text: string;
}

export type Entry = UserEntry | AssistantEntry | CallEntry | NoticeEntry;

/** With `restarted` and `events_lost`, some raw events were never delivered. */
export type SnapshotReason = "opened" | "changed" | "restarted" | "events_lost";

/** A recording that this client has asked for. */
export interface OwnRecording {
  phase: "starting" | "listening" | "stopping";
  /** When sound began to flow, as from Date.now(). */
  since: number;
}

/** Each key keeps its identity until its own content changes. */
export interface SessionState extends ConnectionState {
  /** What has settled. It only grows, until `snapshot` changes. */
  messages: readonly Entry[];
  /** The reply that is streaming, and the calls that are running. */
  live: readonly (AssistantEntry | CallEntry)[];
  /** The tool whose call the model is writing. */
  generating?: string;
  /** The open approvals and questions, oldest first. */
  requests: readonly Prompt[];
  /** The inputs that wait. */
  queue: readonly Pending[];
  /** The turn that a crash took. The queue waits until `dismissLost()`. */
  lost?: Pending;
  running: boolean;
  /** As of the latest snapshot or end of a turn. */
  usage?: Usage;
  info: Info;
  /** What the session's microphone and speech are doing, for whichever client. */
  voice: VoiceState;
  recording?: OwnRecording;
  /** For session.mutate. */
  revision: number;
  generation: number;
  /** How often, and last why, `messages` was replaced by the host's copy. */
  snapshot: { count: number; reason: SnapshotReason };
}
