// Generated from sdk/wire by `go test ./sdk/internal/apidoc -update`. Do not edit.

export const API_VERSION = 1;
export const PATH = "/api/ws";
export const SUBPROTOCOL = "hermes-gateway-v1";
export const TICKET_PREFIX = "hermes-gateway-ticket.";
export const MAX_REQUEST_BYTES = 33554432;

export interface Methods {
  /** Lists the open requests, oldest first. */
  "approval.pending": { params: SessionRef; result: Approvals };
  /** Says that a card is on screen. It decides nothing. */
  "approval.received": { params: ReceivedParams; result: Acknowledged };
  /** Answers an open request. The first answer wins. Needs a subscription. */
  "approval.respond": { params: RespondParams; result: Resolution };
  /** Lists the record of calls, newest first. */
  "audit.list": { params: AuditParams; result: Audit };
  /** Answers the model's question. Needs a subscription. */
  "clarify.respond": { params: ClarifyParams; result: Resolution };
  /** The same, with the name and the argument apart. */
  "command.dispatch": { params: DispatchParams; result: CommandResult };
  /** Lists the slash commands. */
  "commands.catalog": { params: AnySession; result: Catalog };
  /** Completes a path, with or without a leading @. */
  "complete.path": { params: CompletePathParams; result: Completions };
  /** Completes a slash command or its first argument. */
  "complete.slash": { params: CompleteSlashParams; result: Completions };
  /** Reads a setting. */
  "config.get": { params: ConfigGetParams; result: ConfigValue };
  /** Changes a setting for one session. It never writes sidecar.toml. */
  "config.set": { params: ConfigSetParams; result: ConfigValue };
  /** Stops, or allows again, new subagents in every session. Running ones go on. */
  "delegation.pause": { params: PauseParams; result: Paused };
  /** Lists the host's running subagents, and its limits. */
  "delegation.status": { params: AnySession; result: Delegation };
  /** The heartbeat. It is answered outside the request queue. */
  "gateway.ping": { params: Record<string, never>; result: OK };
  /** Lists what answers of session and always have allowed. */
  "grants.list": { params: GrantsParams; result: Grants };
  /** Takes a grant back, with effect on the next call. */
  "grants.revoke": { params: RevokeParams; result: Revoked };
  /** Answers after the requests before it, unless one of them is slow. */
  "ping": { params: Record<string, never>; result: Pong };
  /** Lists the plugins with their state, their tools and what is wrong with them. */
  "plugin.list": { params: PluginListParams; result: Plugins };
  /** Reads the plugins' settings and the home's .env again, restarts the plugins that changed or failed, and waits for their tools. */
  "plugin.reload": { params: PluginReloadParams; result: Plugins };
  /** Lists the session's background jobs. */
  "process.list": { params: SessionRef; result: Processes };
  /** Takes a queued input back. */
  "prompt.cancel": { params: InputRef; result: Receipt };
  /** Says what has become of an input. */
  "prompt.receipt": { params: ReceiptParams; result: Receipt };
  /** Accepts that a turn was lost in a crash, so that the queue goes on. The input is not run again. */
  "prompt.resolve_unknown": { params: ResolveParams; result: Receipt };
  /** Queues an input, which is durable once this answers. Needs a subscription. */
  "prompt.submit": { params: SubmitParams; result: Receipt };
  /** Reads the home's .env again. The next request to the model uses the new key. */
  "reload.env": { params: SessionRef; result: Reloaded };
  /** Takes a checkpoint by hand. */
  "rollback.create": { params: CheckpointParams; result: Checkpoint };
  /** Shows what has changed since a checkpoint. */
  "rollback.diff": { params: DiffParams; result: Diff };
  /** Lists the checkpoints of the session's folder, newest first. */
  "rollback.list": { params: SessionRef; result: Checkpoints };
  /** Takes files back to a checkpoint, keeping the user's own edits. A failure is a result, not an error. */
  "rollback.restore": { params: RestoreParams; result: Restored };
  /** Says what this host is and what session.create accepts. */
  "runtime.describe": { params: Record<string, never>; result: Runtime };
  /** Starts a session and subscribes the caller to it. */
  "session.create": { params: CreateParams; result: Snapshot };
  /** Ends a subscription. A running turn goes on. */
  "session.detach": { params: DetachParams; result: Detached };
  /** Returns the events after a sequence number, while the host still has them. */
  "session.events.since": { params: EventsParams; result: Replay };
  /** Returns a session as a document. It writes nothing. */
  "session.export": { params: ExportParams; result: Export };
  /** Describes a session. */
  "session.info": { params: SessionRef; result: Info };
  /** Stops the running turn. Queued inputs go on. */
  "session.interrupt": { params: InterruptParams; result: Handle };
  /** Lists sessions, newest first. */
  "session.list": { params: ListParams; result: SessionPage };
  /** Changes a session, if it is still at the revision that the caller knows. docs/sessions.md has each operation's payload. */
  "session.mutate": { params: MutateParams; result: Mutation };
  /** Like session.steer, and also cuts short the reply that the model is writing. */
  "session.redirect": { params: SteerParams; result: Steered };
  /** Subscribes the caller. It then gets exactly the events after the snapshot's last_sequence. */
  "session.resume": { params: ResumeParams; result: Snapshot };
  /** Writes the JSON export to a new file in the home. */
  "session.save": { params: SessionRef; result: Saved };
  /** Finds the sessions whose title or messages hold all the words, newest match first. */
  "session.search": { params: SearchParams; result: SearchHits };
  /** Hands over the provider's key, which is kept in memory only. Inputs that waited for it run. */
  "session.set_key": { params: KeyParams; result: OK };
  /** Adds a message to the running turn, which the model reads at its next step. Needs a subscription. */
  "session.steer": { params: SteerParams; result: Steered };
  /** Ties inputs and MCP servers to this connection: when it ends, in whatever way, so do they. It waits until the servers have listed their tools. */
  "session.tether": { params: TetherParams; result: Tethered };
  /** Runs a slash command. */
  "slash.exec": { params: SlashParams; result: CommandResult };
  /** Lists a session's running subagents. */
  "subagent.list": { params: SessionRef; result: Subagents };
  /** Runs one tool as a turn of its own, through the same queue and gate, with no model. Needs a subscription. */
  "tool.call": { params: CallParams; result: Receipt };
  /** Stops the speech, for the rest of the turn too. The turn goes on. */
  "voice.hush": { params: VoiceSession; result: OK };
  /** Starts or ends a recording. Its text comes as voice.transcript, or its failure as voice.error. */
  "voice.record": { params: RecordParams; result: Recording };
  /** Switches a session's voice mode, or says what works. */
  "voice.toggle": { params: ToggleParams; result: VoiceSettings };
  /** Speaks a text as prose on the host's machine, in place of what is being spoken. */
  "voice.tts": { params: SpeakParams; result: Speaking };
  /** Makes a link that lets a browser into the host's page. It works once. */
  "web.link": { params: Record<string, never>; result: Link };
}

export interface Callbacks {
  /** Runs an in-app tool, on the connection that registered it. The call has passed the gate. An error reply is a failed result. It is never sent twice. */
  "tool.invoke": { params: InvokeParams; result: InvokeResult };
}

export interface Events {
  /** A call waits for the user's consent. */
  "approval.request": Prompt;
  /** A request has ended. Each ends exactly once. */
  "approval.settled": Settled;
  /** The model has a question. Its choices are suggestions; any text answers it. */
  "clarify.request": Prompt;
  /** A question has ended. Each ends exactly once. */
  "clarify.settled": Settled;
  /** The first frame on every connection. */
  "gateway.ready": Ready;
  /** An input waits for session.set_key, because the host has restarted since the session was given its key. */
  "key.required": KeyNeed;
  /** The turn is over and stored. */
  "message.complete": TurnEnd;
  /** More of the reply's text. */
  "message.delta": Text;
  /** The text that came with tool calls is complete. */
  "message.interim": Interim;
  /** A message that began no turn has entered the transcript. */
  "message.note": Note;
  /** A turn has begun. */
  "message.start": TurnStart;
  /** More of the model's reasoning. */
  "reasoning.delta": Text;
  /** The host no longer waits for the reply to a tool.invoke. It goes to that connection alone, and has no seq. */
  "request.cancel": Cancelled;
  /** The queue or the settings have changed. */
  "session.info": State;
  /** The viewer fell too far behind and was unsubscribed. Resume the session. */
  "session.replay_gap": ReplayGap;
  /** The session has a new title. */
  "session.title": Titled;
  /** A mutation's outcome. After one that changed the transcript, resume to get it. */
  "session.updated": Mutation;
  /** Something the user should know, such as a retry or a job's end. */
  "status.update": Status;
  /** A subagent has ended. */
  "subagent.complete": SubagentEvent;
  /** A subagent said something between its calls. */
  "subagent.progress": SubagentEvent;
  /** A task waits for a subagent. */
  "subagent.spawn_requested": SubagentEvent;
  /** A subagent has begun its task. */
  "subagent.start": SubagentEvent;
  /** A subagent's call is about to run. */
  "subagent.tool": SubagentEvent;
  /** A call's result is stored. A call that did not run has this event alone. */
  "tool.complete": CallEnd;
  /** The model has begun to write a call. */
  "tool.generating": ToolName;
  /** Live output of a running call. A flood is thinned out. */
  "tool.output": CallOutput;
  /** A call has passed the gate and is about to run. */
  "tool.start": CallStart;
  /** A recording, its recognition or speech has failed. */
  "voice.error": VoiceFailure;
  /** A recording or playback was cut short. A client that is capturing must stop. */
  "voice.interrupted": Record<string, never>;
  /** A recording or playback has begun or ended. */
  "voice.status": VoiceState;
  /** What was said. It goes only to the connection that recorded it, without a seq, and is not submitted. */
  "voice.transcript": Text;
}

export interface Acknowledged {
  /** The request is open. */
  acknowledged: boolean;
}

export interface AnySession {
}

export interface AppTool {
  /** Up to 64 letters, digits, _ and -. */
  name: string;
  description: string;
  /** A JSON Schema for an object. The host validates every call against it. */
  input_schema: unknown;
  /** Only read runs without asking. */
  effect?: "read" | "write" | "destroy";
  /** What it touches, for the card, rules and grants. {name} stands for that argument, as in note/{id}. */
  target?: string;
  /** One line for the card, with {name} as in target. */
  summary?: string;
  /** Default 60; at most 3600. */
  timeout_s?: number;
}

export interface Approvals {
  approvals: Prompt[];
}

export interface Attachment {
  path: string;
  /** Ignored: the content decides. */
  mime?: string;
}

export interface Audit {
  calls: CallRecord[];
}

export interface AuditParams {
  /** A session's id, or how it starts. */
  session_id?: string;
  tool?: string;
  verdict?: "allow" | "ask" | "block";
  outcome?: "running" | "ok" | "failed" | "interrupted" | "denied" | "expired" | "forbidden" | "vetoed" | "invalid" | "unknown";
  /** Text that the command must hold. */
  contains?: string;
  /** Unix seconds. */
  since?: number;
  /** For the next page: the last id of this one. */
  before?: number;
  /** 1 to 200; default 200. */
  limit?: number;
}

export interface CallEnd {
  tool_id: string;
  name: string;
  tool_call_id: string;
  tool_name: string;
  /** Set on a call that another call made. */
  parent_tool_id?: string;
  /** The first 200. */
  changed_files?: ChangedFile[];
  changed_count?: number;
  /** Why this call cannot be undone, although checkpoints are on. */
  checkpoint_error?: string;
  args: unknown;
  /** The tool's JSON result, or its text as a string. */
  result: unknown;
  /** The result as the model reads it. */
  result_text: string;
  is_error: boolean;
  duration_s: number;
  inline_diff?: string;
}

export interface CallOutput {
  tool_id: string;
  text: string;
}

export interface CallParams {
  session_id: string;
  name: string;
  args?: Record<string, unknown>;
  /** Makes the call idempotent. */
  input_id?: string;
  /** As for prompt.submit. */
  unattended?: boolean;
}

export interface CallRecord {
  /** The first 200. */
  changed_files?: ChangedFile[];
  changed_count?: number;
  /** Why this call cannot be undone, although checkpoints are on. */
  checkpoint_error?: string;
  id: number;
  session_id: string;
  time: number;
  tool_id: string;
  parent_tool_id?: string;
  subagent_id?: string;
  tool: string;
  command: string;
  args: unknown;
  cwd: string;
  /** allow, ask or block; empty for a call that was never judged. */
  verdict: string;
  reasons?: string[];
  /** What decided: policy, mode, yolo, a rule, a grant, or the client that answered. */
  by: string;
  /** Whether it ran in the sandbox. */
  confined: boolean;
  outcome: "running" | "ok" | "failed" | "interrupted" | "denied" | "expired" | "forbidden" | "vetoed" | "invalid" | "unknown";
  duration_s: number;
}

export interface CallStart {
  tool_id: string;
  name: string;
  tool_call_id: string;
  tool_name: string;
  /** Set on a call that another call made. */
  parent_tool_id?: string;
  /** One line that says what the call does. */
  context: string;
  args: unknown;
}

export interface Cancelled {
  id: string;
  method: string;
  reason: "interrupted" | "timeout";
}

export interface Catalog {
  /** Each command's name and help. */
  pairs: string[][];
  /** The name for each name and alias. */
  canon: Record<string, string>;
  /** The words that may follow each name. */
  sub: Record<string, string[]>;
  categories: Category[];
  skill_count: number;
  warning: string;
}

export interface Category {
  name: string;
  pairs: string[][];
}

export interface ChangedFile {
  path: string;
  kind: "added" | "modified" | "deleted";
}

export interface Checkpoint {
  hash: string;
  /** ISO 8601. */
  timestamp: string;
  message: string;
}

export interface CheckpointParams {
  session_id: string;
  message?: string;
}

export interface Checkpoints {
  enabled: boolean;
  checkpoints: Checkpoint[];
  /** Why this session has none although they were asked for. */
  reason?: string;
}

export interface ClarifyParams {
  /** Blank skips the question. */
  answer: string;
  /** Older clients leave it out. */
  session_id?: string;
  prompt_id?: string;
  /** Another name for prompt_id. */
  request_id?: string;
  execution_generation?: number;
}

export interface CommandResult {
  type: "exec" | "send";
  output: string;
  /** For send: the prompt that the client should now submit. */
  message?: string;
  display?: string;
}

export interface CompletePathParams {
  word: string;
  /** Completes in this session's working directory, and otherwise in the host's. */
  session_id?: string;
}

export interface CompleteSlashParams {
  text: string;
}

export interface Completion {
  text: string;
  display: string;
  meta: string;
}

export interface Completions {
  items: Completion[];
  /** Where in the text an item goes. */
  replace_from: number;
}

export interface ConfigGetParams {
  /** A key of config.set, which needs session_id; or full, mtime, project, profile, reasoning, approvals.mode, or a display key of Hermes. */
  key: string;
  session_id?: string;
  /** For project. */
  cwd?: string;
}

export interface ConfigSetParams {
  session_id: string;
  /** yolo, approval_mode, or what clients keep here for themselves: busy, verbose, show_reasoning. */
  key: string;
  /** A switch takes 1/0, on/off or true/false; absent toggles it. */
  value?: unknown;
}

export interface ConfigValue {
  key?: string;
  value?: string;
  scope?: string;
  /** For full. */
  config?: Record<string, Record<string, unknown>>;
  /** For mtime: of sidecar.toml, or 0. */
  mtime?: number;
  /** For project. */
  cwd?: string;
  /** For project: empty outside a git repository. */
  branch?: string;
  /** For profile. */
  home?: string;
  /** For profile and reasoning. */
  display?: string;
}

export interface CreateOptions {
  sources: string[];
  parameters: string[];
}

export interface CreateParams {
  /** Makes the call idempotent, also across restarts. */
  request_id?: string;
  source?: "cli" | "tui" | "gui" | "desktop" | "acp" | "tool" | "oneshot";
  /** The project folder. Default: where the host was started. */
  cwd?: string;
  /** Works on a machine from [remotes] in sidecar.toml. cwd is then a folder there; default: its dir. */
  remote?: string;
  /** Turns run on this machine, although [relay] is set. */
  local?: boolean;
  title?: string;
  model?: string;
  provider?: string;
  /** Another endpoint. It never gets the host's own key. */
  base_url?: string;
  /** Kept in memory only. */
  api_key?: string;
  /** The reasoning effort, passed to the model. */
  reasoning?: string;
  /** The most model requests in one turn. */
  max_turns?: number;
  /** Replaces the built-in system prompt. */
  system_prompt?: string;
  /** Added to the system prompt. */
  instructions?: string;
  /** Leaves AGENTS.md files out of the system prompt. */
  ignore_rules?: boolean;
  /** Absent: all. Empty: no tools. */
  toolsets?: string[];
  /** Tools that this connection serves. They are offered whatever toolsets says. */
  tools?: AppTool[];
  /** Takes checkpoints, whatever the setting says. */
  checkpoints?: boolean;
  /** The session has no project folder, so every change to a file asks. */
  no_project?: boolean;
  /** The environment for commands, in place of the host's. */
  client_env?: Record<string, string>;
  approval_mode?: "read-only" | "ask" | "risk" | "yolo";
  /** Starts with yolo switched on. */
  yolo?: boolean;
  /** Asks about all calls of a reply at once. Always on for gui and desktop. */
  batch_approvals?: boolean;
  /** Left out of session.list. */
  hidden?: boolean;
}

export interface Delegation {
  paused: boolean;
  active: Subagent[];
  max_spawn_depth: number;
  max_concurrent_children: number;
}

export interface DetachParams {
  session_id: string;
  subscription_id: string;
  end_reason?: "tui_close" | "tui_shutdown";
}

export interface Detached {
  session_id: string;
  subscription_id: string;
  /** False for a stale subscription. */
  detached: boolean;
}

export interface Diff {
  stat: string;
  diff: string;
  truncated?: boolean;
}

export interface DiffParams {
  session_id: string;
  /** A hash, or a position: 1 is the newest. */
  hash: string;
  /** Where diff is cut. Default 4000. */
  max_chars?: number;
}

export interface DispatchParams {
  session_id: string;
  name: string;
  arg?: string;
}

export interface Effect {
  kind: "read" | "write" | "delete" | "run" | "network" | "system" | "unknown";
  action: string;
  target?: string;
  /** Why this effect needs consent, as a stable code; absent if it does not. */
  reason?: string;
  /** The effect in plain words. */
  text: string;
}

export interface EventsParams {
  session_id: string;
  replay_epoch?: string;
  last_sequence?: number;
  /** Another name for last_sequence. */
  last_seen?: number;
}

export interface Export {
  format: "json" | "md" | "html";
  filename: string;
  content: string;
}

export interface ExportParams {
  session_id: string;
  /** json (the default), md or html. */
  format?: string;
  /** Masks whatever looks like a key. */
  redact?: boolean;
}

export interface Grant {
  id: string;
  scope: "session" | "always";
  session_id?: string;
  project: string;
  action: string;
  target: string;
  text: string;
  time: number;
}

export interface Grants {
  grants: Grant[];
}

export interface GrantsParams {
  /** Only the grants that hold in this session. */
  session_id?: string;
}

export interface Handle {
  ref: Ref;
  instance_id: string;
  authority_epoch: number;
  revision: number;
  execution_generation: number;
  execution_state: "idle" | "running" | "unknown";
}

export interface Image {
  mime: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  /** Base64. */
  data: string;
}

export interface Info {
  /** The remote machine that the session works on. cwd is then NAME:FOLDER. */
  remote?: string;
  /** The remote gateway that runs the turns. */
  relay?: string;
  desktop_protocol: string;
  source: string;
  title: string;
  /** Empty while no model is connected. */
  model: string;
  lazy: boolean;
  /** Prompts wait for session.set_key. */
  needs_key: boolean;
  profile_id: string;
  profile_name: string;
  /** The project folder. */
  cwd: string;
  approval_mode: "read-only" | "ask" | "risk" | "yolo";
  /** With all, replies are spoken. */
  voice: "off" | "voice_only" | "all";
  /** What confines commands that nobody approved: 'landlock' and what it limits, or 'none:' and why. */
  sandbox: string;
  /** Tool names by toolset. */
  tools: Record<string, string[]>;
  skills: Record<string, never>;
}

export interface InputRef {
  session_id: string;
  admission_id: string;
}

export interface Interim {
  text: string;
  already_streamed: boolean;
}

export interface InterruptParams {
  session_id: string;
  /** Absent: whichever turn is running. */
  execution_generation?: number;
}

export interface InvokeParams {
  session_id: string;
  tool_id: string;
  name: string;
  args: unknown;
}

export interface InvokeResult {
  /** What the model reads: a string as text, anything else as JSON. */
  value?: unknown;
  images?: Image[];
}

export interface KeyNeed {
  model: string;
  /** The first input that waits. */
  admission_id: string;
}

export interface KeyParams {
  session_id: string;
  /** Empty makes the session use the host's own key from now on. */
  api_key: string;
}

export interface Link {
  /** Ends in #code=CODE. Add &cwd=FOLDER to choose where new sessions work. */
  url: string;
  expires_in_seconds: number;
}

export interface ListParams {
  /** 1 to 200; default 200. */
  limit?: number;
  /** Only sessions with exactly this title. */
  title?: string;
  /** Also hidden and archived sessions, and subagents' transcripts. */
  include_hidden?: boolean;
  /** The next_cursor of the page before. */
  cursor?: string;
}

export interface MCPServer {
  name: string;
  /** It runs in the project folder. */
  command?: string[];
  env?: Record<string, string>;
  /** For streamable HTTP. */
  url?: string;
  headers?: Record<string, string>;
}

export interface Message {
  row_id: number;
  role: "user" | "assistant" | "tool";
  content: string;
  /** The same as content, for older clients. */
  text: string;
  timestamp: number;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  tool_name?: string;
  /** Set on a user message that began no turn: one sent during a turn, or a notice from the host. */
  via?: "steer" | "host";
}

export interface MutateParams {
  session_id: string;
  /** Repeating it returns the stored result. */
  request_id: string;
  expected_revision: number;
  operation: "rename" | "archive" | "sidebar" | "rewind" | "branch" | "model" | "compress" | "delete" | "reset" | "import";
  payload: unknown;
  /** Required for rewind, branch, model, compress, delete and reset. */
  expected_generation?: number;
}

export interface Mutation {
  session_id: string;
  operation: string;
  revision: number;
  execution_generation: number;
  title?: string;
  archived?: boolean;
  hidden?: boolean;
  pinned?: boolean;
  unread?: boolean;
  rewound_count?: number;
  target_message?: Message;
  /** 0 if no message is left. */
  new_head_id?: number;
  branched_session_id?: string;
  status?: "switched" | "compressed" | "preview" | "unchanged" | "deleted" | "reset";
  model?: string;
  /** How many messages the summary stands, or would stand, for. */
  compressed_count?: number;
  ok?: boolean;
  imported?: number;
  skipped?: number;
  imported_ids?: string[];
  /** Those that exist already. */
  skipped_ids?: string[];
  /** Always 0: a session keeps its parent's id even if that is not here. */
  detached?: number;
  /** Always empty: an import is all or nothing. */
  errors?: string[];
}

export interface Note {
  text: string;
  via: "steer" | "host";
}

export interface OK {
  ok: boolean;
}

export interface PauseParams {
  /** Default: true. */
  paused?: boolean;
}

export interface Paused {
  paused: boolean;
}

export interface Pending {
  admission_id: string;
  ref: Ref;
  sequence: number;
  status: "queued" | "started" | "terminal" | "unknown";
  outcome: "completed" | "interrupted" | "failed" | "cancelled" | null;
  authority_epoch: number;
  execution_generation: number | null;
  /** The turn's last text, if it was asked for. */
  result?: string;
  usage?: Usage;
  input_id: string;
  text: string;
}

export interface Plugin {
  /** Also the name of its toolset. */
  name: string;
  /** An idle plugin starts when it is needed, and a failed one too, after its backoff. */
  state: "idle" | "starting" | "running" | "failed" | "disabled";
  builtin: boolean;
  trusted: boolean;
  /** It has, or may have, a hook or middleware, so every call depends on it. */
  guard: boolean;
  /** Of the process, or of the keeper around an external one. */
  pid?: number;
  tools: PluginTool[];
  problems: Problem[];
}

export interface PluginListParams {
  /** First start every enabled plugin, to see that it works. */
  start?: boolean;
  /** With path: the project for which to check that built-in plugins have the programs they need. */
  cwd?: string;
  /** The PATH for that check, which is skipped without it. */
  path?: string;
}

export interface PluginReloadParams {
  /** Restart this plugin even if it has not changed. Its running calls and jobs end. */
  name?: string;
}

export interface PluginTool {
  name: string;
  description: string;
  schema: unknown;
}

export interface Plugins {
  plugins: Plugin[];
}

export interface Pong {
  pong: boolean;
}

export interface Problem {
  text: string;
  /** What the user can do about it. */
  mend: string;
}

export interface Process {
  /** The job's id, for the process tool. */
  session_id: string;
  command: string;
  status: "running" | "exited";
  pid: number;
  uptime_seconds: number;
  exit_code?: number;
  output_preview: string;
}

export interface Processes {
  processes: Process[];
}

export interface Prompt {
  kind: "approval" | "clarify";
  prompt_id: string;
  /** The same as prompt_id. */
  request_id: string;
  execution_generation: number;
  choices: string[];
  allow_permanent: boolean;
  timeout_s?: number;
  /** For clarify, which has none of the keys below. */
  question?: string;
  multi_select: boolean;
  /** Set when it is a subagent that asks. */
  subagent_id?: string;
  /** What will run. */
  command: string;
  /** Why it asks, in a few words. */
  description: string;
  /** Where it will run; NAME:FOLDER on a remote machine. */
  cwd: string;
  /** The remote machine that it will run on. */
  remote?: string;
  /** Set on a request that a remote gateway's run has made. */
  run_id?: string;
  tool_id: string;
  tool: string;
  /** The final arguments. */
  args: unknown;
  /** What it will touch; those that made it ask come first. */
  effects: Effect[];
  /** The tool's own line about the call. */
  summary?: string;
  /** For a file edit. */
  diff?: string;
  /** A rollback would take back all that it does. */
  undoable: boolean;
  /** That in words, with the reason if it would not. Absent for a call that only reads. */
  undo?: string;
  /** What session and always would allow from now on. */
  covers?: string[];
}

export interface Ready {
  skin: Record<string, never>;
  change_events: boolean;
  heartbeat: boolean;
  replay_epoch: string;
  session_authority: boolean;
}

export interface Receipt {
  admission_id: string;
  ref: Ref;
  sequence: number;
  status: "queued" | "started" | "terminal" | "unknown";
  outcome: "completed" | "interrupted" | "failed" | "cancelled" | null;
  authority_epoch: number;
  execution_generation: number | null;
  /** The turn's last text, if it was asked for. */
  result?: string;
  usage?: Usage;
}

export interface ReceiptParams {
  session_id: string;
  admission_id: string;
  include_result?: boolean;
}

export interface ReceivedParams {
  session_id: string;
  request_id: string;
}

export interface RecordParams {
  /** By default, the session that this connection created or resumed last. */
  session_id?: string;
  /** start (the default); stop, which transcribes; cancel, which discards; or retry, which transcribes the recording that was kept. */
  action?: string;
  /** For start: whose microphone. With client, the host opens none and waits for audio. */
  source?: "host" | "client";
  /** For stop, after a start with source client: a WAV file in base64. */
  audio?: string;
}

export interface Recording {
  status: "recording" | "stopped" | "busy";
  /** For busy. */
  reason?: string;
  /** For recording: the longest that it may be. */
  max_seconds?: number;
}

export interface Ref {
  profile_id: string;
  session_id: string;
}

export interface Reloaded {
  /** How many variables were added, changed or removed. */
  updated: number;
}

export interface Replay {
  /** Each event's params. */
  events: unknown[];
  count: number;
  latest_seq: number;
  /** The same as latest_seq. */
  last_sequence: number;
  /** The same as replay_epoch. */
  epoch: string;
  replay_epoch: string;
  truncated: boolean;
  /** The events are gone; resume the session. */
  snapshot_required: boolean;
}

export interface ReplayGap {
  replay_epoch: string;
  latest_seq: number;
}

export interface Resolution {
  status: "resolved" | "already_resolved";
  prompt_id: string;
}

export interface ResolveParams {
  session_id: string;
  admission_id: string;
  execution_generation: number;
}

export interface RespondParams {
  session_id: string;
  choice: "once" | "deny" | "session" | "always";
  /** May be left out only while exactly one request is open. */
  prompt_id?: string;
  execution_generation?: number;
  /** With deny: what the model should know. */
  message?: string;
}

export interface RestoreParams {
  session_id: string;
  /** A hash, or a position: 1 is the newest. */
  hash: string;
  /** Only this file, whoever changed it. The conversation stays as it is. */
  file_path?: string;
  /** Also takes back the user's own edits. */
  all?: boolean;
  /** Says what would happen, and changes nothing. */
  dry_run?: boolean;
}

export interface Restored {
  success: boolean;
  error?: string;
  dry_run?: boolean;
  restored_to?: string;
  /** The checkpoint's message. */
  reason?: string;
  directory?: string;
  file?: string;
  /** How many messages went with the latest turn. */
  history_removed?: number;
  /** Everything that was taken back, deleted files too. */
  restored_files?: string[];
  deleted_files?: string[];
  skipped_user_edits?: string[];
  skipped_oversize?: string[];
  skipped_ignored?: string[];
  failed_files?: string[];
}

export interface ResumeParams {
  /** Give exactly one of session_id, title and latest. */
  session_id?: string;
  title?: string;
  /** The most recently used session of this source. */
  latest?: "cli" | "tui";
  /** With latest: only sessions of this folder. */
  workspace?: string;
  /** With latest: workspace is a folder on this remote machine; default: its dir. */
  remote?: string;
  omit_messages?: boolean;
  /** Replaces the session's in-app tools, and makes this connection serve them. */
  tools?: AppTool[];
  /** Hands over the session's key again after a restart. */
  api_key?: string;
  /** The server that api_key is for. The key is dropped if the session was created for another. */
  base_url?: string;
  /** Hands over the secret variables again, which are never stored. */
  client_env?: Record<string, string>;
}

export interface RevokeParams {
  id: string;
}

export interface Revoked {
  /** False if there was no such grant. */
  revoked: boolean;
}

export interface Runtime {
  instance_id: string;
  /** The home's absolute path. */
  profile_id: string;
  /** Rises by one at each start of the host. */
  authority_epoch: number;
  api_version: number;
  version: string;
  capabilities: string[];
  session_create: CreateOptions;
}

export interface Saved {
  file: string;
}

export interface SearchHit {
  session_id: string;
  id: string;
  title: string;
  source: string;
  cwd: string;
  started_at: number;
  message_count: number;
  running: boolean;
  archived: boolean;
  hidden: boolean;
  pinned: boolean;
  unread: boolean;
  snippet: string;
}

export interface SearchHits {
  sessions: SearchHit[];
}

export interface SearchParams {
  query: string;
  /** 1 to 200; default 200. */
  limit?: number;
}

export interface SessionPage {
  scope: string;
  sessions: SessionRow[];
  /** Absent on the last page. */
  next_cursor?: string;
}

export interface SessionRef {
  session_id: string;
}

export interface SessionRow {
  session_id: string;
  id: string;
  title: string;
  source: string;
  cwd: string;
  started_at: number;
  message_count: number;
  running: boolean;
  archived: boolean;
  hidden: boolean;
  pinned: boolean;
  unread: boolean;
}

export interface Settled {
  prompt_id: string;
  execution_generation: number;
  outcome: "answered" | "withdrawn" | "expired";
  choice?: string;
}

export interface SlashParams {
  session_id: string;
  /** The leading slash is optional. */
  command: string;
}

export interface Snapshot {
  session_id: string;
  stored_session_id: string;
  messages: Message[];
  message_count: number;
  /** What has been streamed so far of the reply in progress. */
  partial?: string;
  running: boolean;
  authority_epoch: number;
  replay_epoch: string;
  last_sequence: number;
  subscription_id: string;
  revision: number;
  execution_generation: number;
  pending: Pending[];
  /** The open requests. */
  prompts: Prompt[];
  info: Info;
  voice_state: VoiceState;
  usage?: Usage;
}

export interface SpeakParams {
  /** By default, the session that this connection created or resumed last. */
  session_id?: string;
  text: string;
}

export interface Speaking {
  status: "speaking";
}

export interface State {
  /** The remote machine that the session works on. cwd is then NAME:FOLDER. */
  remote?: string;
  /** The remote gateway that runs the turns. */
  relay?: string;
  desktop_protocol: string;
  source: string;
  title: string;
  /** Empty while no model is connected. */
  model: string;
  lazy: boolean;
  /** Prompts wait for session.set_key. */
  needs_key: boolean;
  profile_id: string;
  profile_name: string;
  /** The project folder. */
  cwd: string;
  approval_mode: "read-only" | "ask" | "risk" | "yolo";
  /** With all, replies are spoken. */
  voice: "off" | "voice_only" | "all";
  /** What confines commands that nobody approved: 'landlock' and what it limits, or 'none:' and why. */
  sandbox: string;
  /** Tool names by toolset. */
  tools: Record<string, string[]>;
  skills: Record<string, never>;
  stored_session_id: string;
  pending: Pending[];
  running: boolean;
  revision: number;
  execution_generation: number;
  authority_epoch: number;
}

export interface Status {
  kind: "status" | "process" | "warn" | "compacting";
  text: string;
}

export interface SteerParams {
  session_id: string;
  text: string;
  execution_generation?: number;
}

export interface Steered {
  /** rejected: the model will not be asked again in this turn; submit the text instead. */
  status: "queued" | "redirected" | "rejected";
  text: string;
  execution_generation: number;
  authority_epoch: number;
}

export interface Subagent {
  /** Also the id of the hidden session that holds its transcript. */
  subagent_id: string;
  /** The subagent that started it, if one did. */
  parent_id?: string;
  depth: number;
  goal: string;
  model: string;
  started_at: number;
  status: "queued" | "running" | "completed" | "failed" | "interrupted";
  tool_count: number;
}

export interface SubagentEvent {
  /** Also the id of the hidden session that holds its transcript. */
  subagent_id: string;
  /** The subagent that started it, if one did. */
  parent_id?: string;
  depth: number;
  goal: string;
  model: string;
  started_at: number;
  status: "queued" | "running" | "completed" | "failed" | "interrupted";
  tool_count: number;
  task_index: number;
  task_count: number;
  tool_name?: string;
  tool_preview?: string;
  text?: string;
  summary?: string;
  duration_seconds?: number;
  input_tokens?: number;
  output_tokens?: number;
  api_calls?: number;
}

export interface Subagents {
  subagents: Subagent[];
  /** Always empty: no subagent outlives the call that started it. */
  delegations: Record<string, never>[];
}

export interface SubmitParams {
  session_id: string;
  text: string;
  /** Makes the call idempotent. At most 1024 characters. */
  input_id?: string;
  /** Another name for input_id. */
  submission_id?: string;
  /** Nobody can be asked: a call that needs consent is denied. */
  unattended?: boolean;
  /** What the user is looking at, such as the open note. The model gets it with this input; it is no part of the text. */
  context?: string;
  attachments?: Attachment[];
}

export interface TetherParams {
  session_id: string;
  /** Inputs whose input_id begins with this are taken back or interrupted. */
  input_prefix: string;
  /** At most 32. They serve this session alone, in place of any earlier ones; they are untrusted, and never stored. */
  mcp_servers?: MCPServer[];
}

export interface Tethered {
  /** With the servers. The others work. */
  problems: Problem[];
}

export interface Text {
  text: string;
}

export interface Titled {
  session_id: string;
  title: string;
}

export interface ToggleParams {
  /** By default, the session that this connection created or resumed last. */
  session_id?: string;
  /** status (the default), on, off, or tts, which switches spoken replies on or off. */
  action?: string;
}

export interface ToolCall {
  id: string;
  type: string;
  function: ToolFunction;
}

export interface ToolFunction {
  name: string;
  arguments: string;
}

export interface ToolName {
  name: string;
}

export interface TurnEnd {
  /** The last reply; for a failed turn, why it failed. */
  text: string;
  /** The same as text. */
  content: string;
  admission_id: string;
  status: "complete" | "interrupted" | "error";
  outcome: "completed" | "cancelled" | "failed";
  usage?: Usage;
  warning?: string;
  /** The cause and the mend. */
  failure_reason?: string;
}

export interface TurnInput {
  text: string;
  submission_id: string;
}

export interface TurnStart {
  input: TurnInput;
  turn_id: string;
}

export interface Usage {
  model: string;
  input: number;
  output: number;
  total: number;
  calls: number;
  context_used?: number;
  context_max?: number;
  context_percent?: number;
}

export interface VoiceFailure {
  reason: string;
  /** The cause and the mend. */
  text: string;
}

export interface VoiceSession {
  /** By default, the session that this connection created or resumed last. */
  session_id?: string;
}

export interface VoiceSettings {
  enabled: boolean;
  record_key: string;
  tts: boolean;
  /** For status: both of the next two. */
  available?: boolean;
  /** For status: the host has a recorder. */
  audio_available?: boolean;
  /** For status: a recognizer is set up. */
  stt_available?: boolean;
  /** For status: a line on each part, with the mend if it is missing. */
  details?: string;
}

export interface VoiceState {
  state: "idle" | "listening" | "transcribing";
  speaking: boolean;
  /** A recording that could not be transcribed waits for voice.record's retry. */
  kept: boolean;
}
