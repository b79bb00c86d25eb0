import type { HostEvent } from "./protocol.js";
import type { AssistantEntry, CallEntry, Entry, NoticeEntry, SessionState } from "./state.js";
import type { CallEnd, Message, Pending, Snapshot, TurnEnd } from "./wire.js";

type Change = Partial<SessionState>;

const KEPT_OUTPUT = 1 << 16;

let lastKey = 0;

/** Returns what an event changes. Only an entry's settling touches `messages`. */
export function reduce(state: SessionState, { type, payload, execution_generation }: HostEvent): Change | undefined {
  switch (type) {
    case "message.start":
      return { running: true, ...settle(state, { kind: "user", key: ++lastKey, text: payload.input.text }) };
    case "message.delta":
      return stream(state, "text", payload.text);
    case "reasoning.delta":
      return stream(state, "reasoning", payload.text);
    case "message.interim":
      return endReply(state, payload.text);
    case "message.note":
      return settle(state, { kind: "user", key: ++lastKey, text: payload.text, via: payload.via });
    case "message.complete":
      // Without a generation, it is about a queued input that was taken back.
      return execution_generation ? endTurn(state, payload) : undefined;
    case "status.update":
      return settle(state, notice(payload.kind, payload.text));
    case "tool.generating":
      return { generating: payload.name };
    case "tool.start": {
      const change = endReply(state);
      const call = { ...callOf(state, payload), context: payload.context };
      return { ...change, live: [...change.live.filter(({ key }) => key !== call.key), call] };
    }
    case "tool.output":
      return { live: state.live.map((entry) => (isCall(entry, payload.tool_id) ? addOutput(entry, payload.text) : entry)) };
    case "tool.complete":
      return endCall(state, payload);
    case "approval.request":
    case "clarify.request":
      return { generating: undefined, requests: [...state.requests, payload] };
    case "approval.settled":
    case "clarify.settled":
      return { requests: state.requests.filter(({ prompt_id }) => prompt_id !== payload.prompt_id) };
    case "voice.status":
      return { voice: payload };
    case "session.title":
      return { info: { ...state.info, title: payload.title } };
    case "session.info": {
      const { pending, running, revision, execution_generation, stored_session_id: _, authority_epoch: __, ...info } = payload;
      return { info, running, revision, generation: execution_generation, ...inputs(pending) };
    }
    default:
      return undefined;
  }
}

export function fromSnapshot(snapshot: Snapshot): Omit<SessionState, "connection" | "snapshot"> {
  const { messages, unanswered } = readMessages(snapshot.messages);
  const live: (AssistantEntry | CallEntry)[] = [];
  // Calls run in order, and none of a reply's runs while one of them waits for consent.
  const asking = snapshot.prompts.some(
    ({ kind, tool_id }) => kind === "approval" && unanswered.some((call) => call.toolId === tool_id),
  );
  if (snapshot.running && !asking) live.push(...unanswered.slice(0, 1));
  if (snapshot.partial) live.push({ ...newReply(), text: snapshot.partial });
  const { info, running, revision, usage, pending, prompts: requests, execution_generation: generation } = snapshot;
  const voice = snapshot.voice_state;
  return {
    messages,
    live,
    generating: undefined,
    requests,
    info,
    voice,
    running,
    revision,
    usage,
    generation,
    ...inputs(pending),
  };
}

function readMessages(rows: Message[]): { messages: Entry[]; unanswered: CallEntry[] } {
  const messages: Entry[] = [];
  let unanswered: CallEntry[] = [];
  for (const { role, content: text, row_id: rowId, ...row } of rows) {
    if (role === "tool") {
      const call = unanswered.shift() ?? newCall(row.tool_call_id ?? "", row.tool_name ?? "", {});
      messages.push({ ...call, result: parseOrText(text), resultText: text });
      continue;
    }
    if (role === "user") messages.push({ kind: "user", key: ++lastKey, text, via: row.via, rowId });
    else if (text) messages.push({ ...newReply(), text, rowId });
    unanswered = (row.tool_calls ?? []).map((call) => newCall(call.id, call.function.name, parseOrText(call.function.arguments)));
  }
  return { messages, unanswered };
}

function parseOrText(text: string): unknown {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

function inputs(pending: Pending[]): Pick<SessionState, "queue" | "lost"> {
  return { queue: pending.filter(({ status }) => status === "queued"), lost: pending.find(({ status }) => status === "unknown") };
}

function settle({ messages }: Pick<SessionState, "messages">, ...entries: Entry[]): Pick<SessionState, "messages"> {
  return { messages: entries.length ? messages.concat(entries) : messages };
}

function notice(level: NoticeEntry["level"], text: string): NoticeEntry {
  return { kind: "notice", key: ++lastKey, level, text };
}

function newReply(): AssistantEntry {
  return { kind: "assistant", key: ++lastKey, text: "", reasoning: "" };
}

function replyOf(state: SessionState): AssistantEntry {
  return state.live.find((entry) => entry.kind === "assistant") ?? newReply();
}

function stream(state: SessionState, part: "text" | "reasoning", text: string): Change {
  const reply = replyOf(state);
  return { live: [...state.live.filter((entry) => entry !== reply), { ...reply, [part]: reply[part] + text }] };
}

/** The host's final text wins over what was streamed. */
function endReply(state: SessionState, text?: string): Pick<SessionState, "messages" | "live" | "generating"> {
  const streamed = replyOf(state);
  const reply = { ...streamed, text: text || streamed.text };
  const live = state.live.filter((entry) => entry !== streamed);
  return { ...settle(state, ...(reply.text || reply.reasoning ? [reply] : [])), live, generating: undefined };
}

function endTurn(state: SessionState, end: TurnEnd): Change {
  const change = endReply(state, end.status === "error" ? undefined : end.text);
  const notices = end.warning ? [notice("warn", end.warning)] : [];
  if (end.status === "error") notices.push(notice("error", end.failure_reason ?? end.text));
  if (end.status === "interrupted") notices.push(notice("interrupted", "Interrupted."));
  return { ...change, ...settle(change, ...notices), live: [], running: false, usage: end.usage ?? state.usage };
}

function newCall(toolId: string, name: string, args: unknown): CallEntry {
  return { kind: "call", key: ++lastKey, toolId, name, args, context: "", output: "" };
}

function isCall(entry: Entry, toolId: string): entry is CallEntry {
  return entry.kind === "call" && entry.toolId === toolId;
}

function callOf(state: SessionState, ref: Pick<CallEnd, "tool_id" | "name" | "args" | "parent_tool_id">): CallEntry {
  const call = state.live.find((entry) => isCall(entry, ref.tool_id)) ?? newCall(ref.tool_id, ref.name, ref.args);
  return { ...call, args: ref.args, parentId: ref.parent_tool_id };
}

function addOutput(call: CallEntry, text: string): CallEntry {
  const output = call.output + text;
  // Cutting at twice the size spreads the copy's cost over many events.
  return { ...call, output: output.length > 2 * KEPT_OUTPUT ? output.slice(-KEPT_OUTPUT) : output };
}

function endCall(state: SessionState, end: CallEnd): Change {
  const change = endReply(state);
  const { result, result_text: resultText, is_error: isError, inline_diff: diff, duration_s: seconds } = end;
  const call = { ...callOf(state, end), output: "", result, resultText, isError, diff, seconds };
  return { ...change, ...settle(change, call), live: change.live.filter(({ key }) => key !== call.key) };
}
