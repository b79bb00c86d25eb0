// Generated from clients/web/src and sdk/ts/src by 'npm run generate -w clients/web'. Do not edit.

// ../../sdk/ts/src/errors.ts
var SidecarError = class extends Error {
  constructor(reason, message, field) {
    super(message);
    this.reason = reason;
    this.field = field;
  }
  reason;
  field;
  name = "SidecarError";
};
function hasReason(error, ...reasons) {
  return error instanceof SidecarError && reasons.includes(error.reason);
}
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

// ../../sdk/ts/src/wire.ts
var PATH = "/api/ws";
var SUBPROTOCOL = "hermes-gateway-v1";
var TICKET_PREFIX = "hermes-gateway-ticket.";
var MAX_REQUEST_BYTES = 33554432;

// ../../sdk/ts/src/link.ts
var UNKNOWN_METHOD = -32601;
var TOOL_FAILED = -32e3;
var Link = class {
  /** Settles when the host has greeted or refused. */
  ready;
  ended;
  #socket;
  #handlers;
  #lastId = 0;
  #replies = /* @__PURE__ */ new Map();
  #invocations = /* @__PURE__ */ new Map();
  #heartbeat;
  #silentBeats = 0;
  #cause;
  #greet;
  #announceEnd;
  constructor(dial, endpoint, heartbeatMs, handlers) {
    const url = socketUrl(endpoint);
    this.#handlers = handlers;
    this.#socket = dial(url.href, "ticket" in endpoint ? [SUBPROTOCOL, TICKET_PREFIX + endpoint.ticket] : []);
    this.ended = new Promise((resolve) => {
      this.#announceEnd = resolve;
    });
    this.ready = new Promise((resolve, reject) => {
      this.#greet = resolve;
      void this.ended.then(reject);
    });
    this.#socket.addEventListener("message", ({ data }) => this.#receive(String(data)));
    this.#socket.addEventListener("close", ({ code }) => this.end(closeCause(code, url.host)));
    this.#socket.addEventListener("error", () => {
    });
    this.#heartbeat = setInterval(() => {
      if (++this.#silentBeats > 2) this.end(new SidecarError("disconnected", `the host at ${url.host} does not answer`));
      else if (!this.#greet) this.call("gateway.ping", {}).catch(() => {
      });
    }, heartbeatMs);
  }
  /** `accept` runs before any later frame is handled, which a promise's continuation does not. */
  call(method, params, accept) {
    return new Promise((resolve, reject) => {
      if (this.#cause) throw this.#cause;
      const id = ++this.#lastId;
      this.#send({ id, method, params });
      this.#replies.set(id, { accept: (result) => resolve(accept ? accept(result) : result), reject });
    });
  }
  end(cause) {
    if (this.#cause) return;
    this.#cause = cause;
    clearInterval(this.#heartbeat);
    if (this.#socket.terminate) this.#socket.terminate();
    else this.#socket.close();
    this.#announceEnd?.(cause);
    for (const reply of this.#replies.values()) reply.reject(cause);
    for (const invocation of this.#invocations.values()) invocation.abort(cause);
    this.#replies.clear();
  }
  #send(frame) {
    const text = JSON.stringify({ jsonrpc: "2.0", ...frame });
    if (text.length * 3 > MAX_REQUEST_BYTES && new TextEncoder().encode(text).length > MAX_REQUEST_BYTES) {
      throw new SidecarError("frame_too_large", `the message is larger than ${MAX_REQUEST_BYTES >> 20} MiB; send less`);
    }
    if (!this.#cause) this.#socket.send(text);
  }
  #receive(text) {
    if (this.#cause) return;
    this.#silentBeats = 0;
    const frame = parseFrame(text);
    if (!frame) this.end(new SidecarError("disconnected", "the server does not speak sidecar's protocol; check the URL"));
    else if (frame.method === "event") this.#event(frame.params);
    else if (typeof frame.id === "string") void this.#serve(frame.id, frame);
    else if (typeof frame.id === "number") this.#settle(frame.id, frame);
  }
  #event(event) {
    if (event.type === "gateway.ready") {
      this.#greet?.();
      this.#greet = void 0;
    } else if (event.type === "request.cancel") {
      const { id, reason } = event.payload;
      this.#invocations.get(id)?.abort(new SidecarError(reason, `the host no longer waits for this call (${reason})`));
    }
    this.#handlers.event(event);
  }
  #settle(id, { result, error }) {
    const reply = this.#replies.get(id);
    this.#replies.delete(id);
    try {
      if (error) throw new SidecarError(error.data?.reason ?? "internal", error.data?.detail ?? error.message, error.data?.field);
      reply?.accept(result);
    } catch (cause) {
      reply?.reject(cause);
    }
  }
  async #serve(id, { method, params }) {
    if (method !== "tool.invoke") return this.#send({ id, error: { code: UNKNOWN_METHOD, message: "unknown_method" } });
    const invocation = new AbortController();
    this.#invocations.set(id, invocation);
    try {
      const result = await this.#handlers.invoke(params, invocation.signal);
      if (!invocation.signal.aborted) this.#send({ id, result });
    } catch (error) {
      const message = messageOf(error).slice(0, 1 << 16) || "the tool failed";
      if (!invocation.signal.aborted) this.#send({ id, error: { code: TOOL_FAILED, message } });
    } finally {
      this.#invocations.delete(id);
    }
  }
};
function parseFrame(text) {
  try {
    const frame = JSON.parse(text);
    return frame.jsonrpc === "2.0" ? frame : void 0;
  } catch {
    return void 0;
  }
}
function socketUrl(endpoint) {
  if (!/^(http|ws)s?:\/\/[^/]/.test(endpoint?.url)) {
    throw new SidecarError("invalid_params", "url: must be the host's, such as http://127.0.0.1:41234", "url");
  }
  const url = new URL(PATH, endpoint.url.replace(/^http/, "ws"));
  if ("token" in endpoint) url.searchParams.set("token", endpoint.token);
  return url;
}
function closeCause(code, host) {
  if (code === 4401) return new SidecarError("unauthorized", `the host at ${host} refused the token; each start makes a new one`);
  if (code === 4403)
    return new SidecarError("forbidden", `the host at ${host} refused this origin; add it to server.allowed_origins`);
  return new SidecarError("disconnected", `no connection to the host at ${host}`);
}

// ../../sdk/ts/src/protocol.ts
function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// ../../sdk/ts/src/feed.ts
var RETRY_MS = 1e3;
var Feed = class {
  subscriptionId;
  #reader;
  #link;
  #epoch;
  #hostEpoch;
  #delivered;
  #snapshotSeq;
  /** Live events wait here while the feed catches up. A new attempt has a new array. */
  #held;
  #wantsSnapshot = false;
  #retry;
  constructor(link2, snapshot, reader) {
    this.#link = link2;
    this.#reader = reader;
    this.subscriptionId = snapshot.subscription_id;
    this.#epoch = snapshot.replay_epoch;
    this.#hostEpoch = snapshot.authority_epoch;
    this.#delivered = this.#snapshotSeq = snapshot.last_sequence;
  }
  get behind() {
    return this.#held !== void 0;
  }
  /** Goes on over another socket, or without one pauses. */
  use(link2) {
    this.#link = link2;
    void this.#catchUp();
  }
  /** Replaces the reader's state with the host's, now or as soon as there is a socket. */
  refresh() {
    this.#wantsSnapshot = true;
    if (!this.#held) void this.#catchUp();
  }
  receive(event) {
    if (this.#held) this.#held.push(event);
    else if (event.type === "session.replay_gap") void this.#catchUp();
    else if (event.seq === void 0) this.#reader.event(event, false);
    else if (event.seq > this.#delivered + 1 && event.seq > this.#snapshotSeq + 1) void this.#catchUp();
    else this.#deliver(event);
  }
  #deliver(event) {
    if (event.seq === void 0 || event.seq <= this.#delivered) return;
    this.#delivered = event.seq;
    this.#reader.event(event, event.seq <= this.#snapshotSeq);
  }
  async #catchUp() {
    const link2 = this.#link;
    const held = this.#held?.filter(({ seq, type }) => seq === void 0 && type.startsWith("voice.")) ?? [];
    const overtaken = () => this.#held !== held;
    this.#held = held;
    clearTimeout(this.#retry);
    if (!link2) return;
    try {
      const params = this.#reader.resumeParams();
      const head = await link2.call("session.resume", { ...params, omit_messages: true });
      const position = { session_id: head.session_id, replay_epoch: this.#epoch, last_sequence: this.#position() };
      const replay = await link2.call("session.events.since", position);
      if (overtaken()) return;
      this.subscriptionId = head.subscription_id;
      for (const event of replay.events) if (!overtaken()) this.#deliver(event);
      if (replay.snapshot_required || this.#wantsSnapshot) {
        this.#wantsSnapshot = false;
        const snapshot = await link2.call("session.resume", params).catch((error) => {
          this.#wantsSnapshot = true;
          throw error;
        });
        if (overtaken()) return;
        this.#adopt(snapshot, replay.snapshot_required);
      }
    } catch (error) {
      if (overtaken() || hasReason(error, "disconnected", "closed")) return;
      this.#retry = setTimeout(() => this.#catchUp(), RETRY_MS);
      return this.#reader.failed(error);
    }
    if (overtaken()) return;
    this.#held = void 0;
    for (const event of held) this.receive(event);
    if (this.#held) return;
    if (this.#wantsSnapshot) this.refresh();
    else this.#reader.caughtUp();
  }
  #position() {
    return Math.max(this.#delivered, this.#snapshotSeq);
  }
  #adopt(snapshot, lost) {
    const restarted = snapshot.authority_epoch !== this.#hostEpoch;
    if (snapshot.replay_epoch !== this.#epoch) this.#delivered = 0;
    this.subscriptionId = snapshot.subscription_id;
    this.#epoch = snapshot.replay_epoch;
    this.#hostEpoch = snapshot.authority_epoch;
    this.#snapshotSeq = snapshot.last_sequence;
    this.#reader.snapshot(snapshot, restarted ? "restarted" : lost ? "events_lost" : "changed");
  }
};

// ../../sdk/ts/src/reduce.ts
var KEPT_OUTPUT = 1 << 16;
var lastKey = 0;
function reduce(state, { type, payload, execution_generation }) {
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
      return execution_generation ? endTurn(state, payload) : void 0;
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
      return { live: state.live.map((entry) => isCall(entry, payload.tool_id) ? addOutput(entry, payload.text) : entry) };
    case "tool.complete":
      return endCall(state, payload);
    case "approval.request":
    case "clarify.request":
      return { generating: void 0, requests: [...state.requests, payload] };
    case "approval.settled":
    case "clarify.settled":
      return { requests: state.requests.filter(({ prompt_id }) => prompt_id !== payload.prompt_id) };
    case "voice.status":
      return { voice: payload };
    case "session.title":
      return { info: { ...state.info, title: payload.title } };
    case "session.info": {
      const { pending, running, revision, execution_generation: execution_generation2, stored_session_id: _, authority_epoch: __, ...info } = payload;
      return { info, running, revision, generation: execution_generation2, ...inputs(pending) };
    }
    default:
      return void 0;
  }
}
function fromSnapshot(snapshot) {
  const { messages, unanswered } = readMessages(snapshot.messages);
  const live = [];
  const asking = snapshot.prompts.some(
    ({ kind, tool_id }) => kind === "approval" && unanswered.some((call) => call.toolId === tool_id)
  );
  if (snapshot.running && !asking) live.push(...unanswered.slice(0, 1));
  if (snapshot.partial) live.push({ ...newReply(), text: snapshot.partial });
  const { info, running, revision, usage, pending, prompts: requests, execution_generation: generation } = snapshot;
  const voice = snapshot.voice_state;
  return {
    messages,
    live,
    generating: void 0,
    requests,
    info,
    voice,
    running,
    revision,
    usage,
    generation,
    ...inputs(pending)
  };
}
function readMessages(rows) {
  const messages = [];
  let unanswered = [];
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
function parseOrText(text) {
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
function inputs(pending) {
  return { queue: pending.filter(({ status }) => status === "queued"), lost: pending.find(({ status }) => status === "unknown") };
}
function settle({ messages }, ...entries) {
  return { messages: entries.length ? messages.concat(entries) : messages };
}
function notice(level, text) {
  return { kind: "notice", key: ++lastKey, level, text };
}
function newReply() {
  return { kind: "assistant", key: ++lastKey, text: "", reasoning: "" };
}
function replyOf(state) {
  return state.live.find((entry) => entry.kind === "assistant") ?? newReply();
}
function stream(state, part, text) {
  const reply = replyOf(state);
  return { live: [...state.live.filter((entry) => entry !== reply), { ...reply, [part]: reply[part] + text }] };
}
function endReply(state, text) {
  const streamed = replyOf(state);
  const reply = { ...streamed, text: text || streamed.text };
  const live = state.live.filter((entry) => entry !== streamed);
  return { ...settle(state, ...reply.text || reply.reasoning ? [reply] : []), live, generating: void 0 };
}
function endTurn(state, end) {
  const change = endReply(state, end.status === "error" ? void 0 : end.text);
  const notices = end.warning ? [notice("warn", end.warning)] : [];
  if (end.status === "error") notices.push(notice("error", end.failure_reason ?? end.text));
  if (end.status === "interrupted") notices.push(notice("interrupted", "Interrupted."));
  return { ...change, ...settle(change, ...notices), live: [], running: false, usage: end.usage ?? state.usage };
}
function newCall(toolId, name, args) {
  return { kind: "call", key: ++lastKey, toolId, name, args, context: "", output: "" };
}
function isCall(entry, toolId) {
  return entry.kind === "call" && entry.toolId === toolId;
}
function callOf(state, ref) {
  const call = state.live.find((entry) => isCall(entry, ref.tool_id)) ?? newCall(ref.tool_id, ref.name, ref.args);
  return { ...call, args: ref.args, parentId: ref.parent_tool_id };
}
function addOutput(call, text) {
  const output2 = call.output + text;
  return { ...call, output: output2.length > 2 * KEPT_OUTPUT ? output2.slice(-KEPT_OUTPUT) : output2 };
}
function endCall(state, end) {
  const change = endReply(state);
  const { result, result_text: resultText, is_error: isError, inline_diff: diff, duration_s: seconds } = end;
  const call = { ...callOf(state, end), output: "", result, resultText, isError, diff, seconds };
  return { ...change, ...settle(change, call), live: change.live.filter(({ key }) => key !== call.key) };
}

// ../../sdk/ts/src/store.ts
var Listeners = class {
  #all = /* @__PURE__ */ new Set();
  add(listener) {
    const entry = { listener };
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }
  emit(value) {
    for (const entry of [...this.#all]) {
      try {
        if (this.#all.has(entry)) entry.listener(value);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
};
var Store = class {
  #state;
  #listeners = new Listeners();
  constructor(state) {
    this.#state = state;
  }
  getState = () => this.#state;
  /** Calls the listener after each change. Returns the function that ends the subscription. */
  subscribe = (listener) => this.#listeners.add(listener);
  /** Resolves with the first state that passes the test, and rejects if it is closed first. */
  until(test) {
    return new Promise((resolve, reject) => {
      const check = (state) => {
        if (test(state)) resolve(state);
        else if (state.connection === "closed") reject(new SidecarError("closed", state.error ?? "this has been closed"));
        else return;
        stop();
      };
      const stop = this.subscribe(check);
      check(this.#state);
    });
  }
  update(change) {
    this.#state = { ...this.#state, ...change };
    this.#listeners.emit(this.#state);
  }
};

// ../../sdk/ts/src/tools.ts
var WithImages = class {
  constructor(value, images) {
    this.value = value;
    this.images = images;
  }
  value;
  images;
};
function declare(tools) {
  return tools?.map(({ run: _, ...declaration }) => declaration);
}
async function runTool(tools, call, signal) {
  const tool = tools?.find(({ name }) => name === call.name);
  if (!tool) throw new Error(`the app no longer serves ${call.name} in this session, so nothing was run`);
  const value = await tool.run(call.args, {
    signal,
    sessionId: call.session_id,
    toolId: call.tool_id
  });
  return value instanceof WithImages ? { value: value.value, images: value.images } : { value };
}

// ../../sdk/ts/src/voice.ts
var Voice = class {
  #session;
  #show;
  #take;
  /** A start waits for the last cancel, which could otherwise hit it. */
  #cancelled = Promise.resolve();
  #failures = new Listeners();
  /** @internal */
  constructor(session, show) {
    this.#session = session;
    this.#show = show;
  }
  /** Hears what fails outside a call: recognition, speech, or a recording whose connection broke. */
  onFailure(listener) {
    return this.#failures.add(listener);
  }
  /** The push-to-talk key of the user's settings, such as ctrl+b. */
  async recordKey() {
    const { config } = await this.#session.call("config.get", { key: "full" });
    return String(config?.voice?.record_key ?? "").toLowerCase();
  }
  /** Records from the host's microphone, or from the one given. The text comes as the event voice.transcript. */
  async start(microphone) {
    if (this.#take) return;
    const take = { abort: new AbortController() };
    const { signal } = take.abort;
    this.#take = take;
    this.#show({ phase: "starting", since: Date.now() });
    try {
      await this.#cancelled;
      if (signal.aborted) return;
      take.answer = this.#session.call("voice.record", { action: "start", source: microphone ? "client" : "host" });
      const { status, reason, max_seconds = 0 } = await take.answer;
      if (status === "busy") throw new SidecarError("busy", `Not recording: ${reason}`);
      if (status === "stopped" || signal.aborted) return this.#end(take);
      if (microphone) {
        take.limit = setTimeout(() => this.stop().catch((error) => this.#failures.emit(error)), max_seconds * 1e3);
        take.capture = await microphone(max_seconds, signal);
      }
      if (!signal.aborted) this.#show({ phase: "listening", since: Date.now() });
    } catch (error) {
      if (signal.aborted) return;
      await this.#abandon(take);
      throw error;
    }
  }
  /** Ends the recording and has it transcribed. One that has no sound yet is cancelled. */
  async stop() {
    const take = this.#take;
    const { recording } = this.#session.getState();
    if (!take || !recording || recording.phase === "stopping") return;
    if (recording.phase === "starting") return this.#abandon(take);
    this.#show({ ...recording, phase: "stopping" });
    try {
      const audio = await take.capture?.finish();
      if (this.#take === take) await this.#session.call("voice.record", { action: "stop", audio });
      this.#end(take);
    } catch (error) {
      if (this.#take === take) await this.#abandon(take);
      throw error;
    }
  }
  /** Discards the recording, also while it is being transcribed. Without one, it discards the one that was kept. */
  async cancel() {
    if (this.#take) return this.#abandon(this.#take);
    await this.#session.call("voice.record", { action: "cancel" });
  }
  /** Transcribes the recording that was kept after a failure. */
  async retry() {
    const { status, reason } = await this.#session.call("voice.record", { action: "retry" });
    if (status === "busy") throw new SidecarError("busy", `Not retried: ${reason}`);
  }
  /** Stops the speech, for the rest of the turn too. The turn goes on. */
  async hush() {
    await this.#session.call("voice.hush", {});
  }
  /** @internal */
  hear({ type, payload }) {
    const take = this.#take;
    if (type === "voice.error") this.#failures.emit(new SidecarError(payload.reason, payload.text));
    else if (take?.answer && type === "voice.status" && payload.state === "listening") take.announced = true;
    else if (take?.announced && (type === "voice.status" || type === "voice.interrupted")) this.#end(take);
  }
  /** @internal The host drops the recording of a client that has gone. */
  leave(cause) {
    if (!this.#take) return;
    this.#end(this.#take);
    if (cause) this.#failures.emit(new SidecarError("disconnected", `The recording was dropped: ${cause}`));
  }
  #abandon(take) {
    this.#end(take);
    const cancel = async () => {
      if ((await take.answer)?.status === "recording") await this.#session.call("voice.record", { action: "cancel" });
    };
    this.#cancelled = this.#cancelled.then(cancel).catch(() => {
    });
    return this.#cancelled;
  }
  #end(take) {
    clearTimeout(take.limit);
    take.abort.abort();
    if (this.#take !== take) return;
    this.#take = void 0;
    this.#show(void 0);
  }
};
function dictation(text, before, after) {
  const words = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  return words && `${/\S/.test(before.slice(-1)) ? " " : ""}${words}${/^[^\s.,;:!?)]/.test(after) ? " " : ""}`;
}

// ../../sdk/ts/src/session.ts
var CHANGES_TRANSCRIPT = ["rewind", "compress", "reset"];
var DRAINING_RETRY_MS = 250;
var Session = class extends Store {
  id;
  voice = new Voice(this, (recording) => this.update({ recording }));
  /** @internal */
  options;
  #link;
  #feed;
  #events = new Listeners();
  #fetchingKey = false;
  #forget;
  /** @internal */
  constructor(link2, snapshot, options, forget) {
    super({ ...fromSnapshot(snapshot), connection: "connected", snapshot: { count: 1, reason: "opened" } });
    this.id = snapshot.session_id;
    this.options = options;
    this.#link = link2;
    this.#forget = forget;
    this.#feed = new Feed(link2, snapshot, {
      resumeParams: () => ({ session_id: this.id, tools: declare(this.options.tools), client_env: this.options.client_env }),
      event: (event, inSnapshot) => this.#apply(event, inSnapshot),
      snapshot: (next, reason) => {
        this.update({ ...fromSnapshot(next), snapshot: { count: this.getState().snapshot.count + 1, reason } });
        this.voice.hear({ type: "voice.status", payload: next.voice_state });
      },
      caughtUp: () => {
        this.update({ connection: "connected", error: void 0 });
        void this.#offerKey();
      },
      failed: (error) => {
        if (hasReason(error, "not_found")) this.end(messageOf(error));
        else this.update({ connection: "reconnecting", error: messageOf(error) });
      }
    });
    void this.#offerKey();
  }
  on(type, listener) {
    return this.#events.add((event) => {
      if (type === "*" || type === event.type) listener(event);
    });
  }
  /** Calls a method with this session's id. While there is no connection it fails at once. */
  async call(method, params) {
    const { connection, error } = this.getState();
    if (connection === "closed") throw new SidecarError("closed", error ?? "the session has been closed; resume it");
    if (connection !== "connected" || !this.#link) throw new SidecarError("disconnected", error ?? "no connection to the host");
    return this.#link.call(method, { ...params, session_id: this.id });
  }
  /** Resolves once the input is stored. It waits out a disconnect, and is never stored twice. */
  submit(text, options = {}) {
    return this.#insist("prompt.submit", { ...options, text, input_id: options.input_id ?? randomId() });
  }
  /** Runs a tool as a turn of its own, through the gate and without the model. It is retried like `submit`. */
  callTool(name, args = {}) {
    return this.#insist("tool.call", { name, args, input_id: randomId() });
  }
  /** Waits for an input's end, and gives its outcome and last text. The status is `unknown` if a crash took it. */
  async wait({ admission_id }) {
    for (; ; ) {
      const { queue } = this.getState();
      const receipt = await this.#insist("prompt.receipt", { admission_id, include_result: true });
      if (receipt.status === "terminal" || receipt.status === "unknown") return receipt;
      await this.until((state) => state.queue !== queue);
    }
  }
  /** Answers an approval. With deny, the model gets the message. */
  respond(request, choice, message) {
    const { prompt_id, execution_generation } = request;
    return this.call("approval.respond", { prompt_id, execution_generation, choice, message });
  }
  /** Answers the model's question. */
  answer({ prompt_id, execution_generation }, answer) {
    return this.call("clarify.respond", { prompt_id, execution_generation, answer });
  }
  /** Adds to the running turn. If it is too late for that, the text becomes the next input. */
  async steer(text) {
    try {
      if ((await this.call("session.steer", { text })).status !== "rejected") return;
    } catch (error) {
      if (!hasReason(error, "stale_generation")) throw error;
    }
    await this.submit(text);
  }
  interrupt() {
    return this.call("session.interrupt");
  }
  /** Gives up the turn in `state.lost`, which is not run again, so that the queue goes on. */
  async dismissLost() {
    const { lost } = this.getState();
    if (!lost) return;
    await this.call("prompt.resolve_unknown", {
      admission_id: lost.admission_id,
      execution_generation: lost.execution_generation ?? 0
    });
  }
  /** Hands over a key that the user has just entered or changed. */
  async setKey(key) {
    await this.#insist("session.set_key", { api_key: key });
    this.update({ error: void 0 });
  }
  /** Replaces `messages` with the host's copy, whose entries have `rowId`. */
  refresh() {
    const { snapshot } = this.getState();
    this.#feed.refresh();
    return this.until((state) => state.snapshot !== snapshot);
  }
  /** Stops watching and serving tools. A running turn goes on. */
  close() {
    this.#link?.call("session.detach", { session_id: this.id, subscription_id: this.#feed.subscriptionId }).catch(() => {
    });
    this.end();
  }
  /** @internal */
  receive(event) {
    this.#feed.receive(event);
  }
  /** @internal */
  use(link2, error) {
    if (this.getState().connection === "closed") return;
    this.#link = link2;
    this.#feed.use(link2);
    if (link2) return;
    this.voice.leave(error);
    this.update({ connection: "reconnecting", error });
  }
  /** @internal */
  end(error) {
    if (this.getState().connection === "closed") return;
    this.#link = void 0;
    this.#feed.use(void 0);
    this.#forget();
    this.voice.leave();
    this.update({ connection: "closed", error });
  }
  #apply(event, inSnapshot) {
    const change = inSnapshot ? void 0 : reduce(this.getState(), event);
    if (change) this.update(change);
    this.voice.hear(event);
    this.#events.emit(event);
    if (event.type === "key.required") void this.#offerKey();
    if (event.type !== "session.updated" || inSnapshot) return;
    const { operation, status } = event.payload;
    if (operation === "delete") this.end("the session has been deleted");
    else if (CHANGES_TRANSCRIPT.includes(operation) && status !== "preview") this.#feed.refresh();
  }
  /** Repeats an idempotent call until a host has answered it. */
  async #insist(method, params) {
    for (; ; ) {
      await this.until((state) => state.connection === "connected");
      try {
        return await this.call(method, params);
      } catch (error) {
        if (hasReason(error, "runtime_draining")) await new Promise((resolve) => setTimeout(resolve, DRAINING_RETRY_MS));
        else if (hasReason(error, "permission_denied") && this.#feed.behind) await this.until(() => !this.#feed.behind);
        else if (!hasReason(error, "disconnected")) throw error;
      }
    }
  }
  async #offerKey() {
    if (!this.options.getKey || !this.getState().info.needs_key || this.#fetchingKey) return;
    this.#fetchingKey = true;
    try {
      const key = await this.options.getKey();
      if (key) await this.setKey(key);
    } catch (error) {
      if (!hasReason(error, "closed")) this.update({ error: `the key was not handed over: ${messageOf(error)}` });
    } finally {
      this.#fetchingKey = false;
    }
  }
};

// ../../sdk/ts/src/client.ts
var FIRST_RETRY_MS = 50;
var LAST_RETRY_MS = 2e3;
var Client = class _Client extends Store {
  #dial;
  #source;
  #heartbeatMs;
  #link;
  #retry;
  #sessions = /* @__PURE__ */ new Map();
  #events = new Listeners();
  constructor(dial, source, { heartbeatMs = 5e3 }) {
    super({ connection: "reconnecting" });
    this.#dial = dial;
    this.#source = source;
    this.#heartbeatMs = heartbeatMs;
  }
  /** @internal */
  static async open(dial, source, options) {
    const client = new _Client(dial, source, options);
    await client.#connect();
    return client;
  }
  /** Calls any method. It is sent once; while there is no connection it fails at once. */
  async call(method, params) {
    return this.#connected().call(method, params);
  }
  /** Hears the events that belong to no session. */
  onEvent(listener) {
    return this.#events.add(listener);
  }
  /** Starts a session. It waits out a disconnect, and never starts two. */
  async createSession({ tools, getKey, ...rest } = {}) {
    const api_key = await getKey?.() || void 0;
    const params = { ...rest, request_id: rest.request_id ?? randomId(), tools: declare(tools), api_key };
    return this.#open("session.create", params, { tools, getKey, client_env: rest.client_env });
  }
  /** Opens a stored session. For one that is open here already, it gives the same object. */
  resumeSession({ tools, getKey, ...rest }) {
    return this.#open("session.resume", { ...rest, tools: declare(tools) }, { tools, getKey, client_env: rest.client_env });
  }
  /** Closes the connection and its sessions. The host and its turns go on. */
  close() {
    clearTimeout(this.#retry);
    this.update({ connection: "closed", error: void 0 });
    for (const session of this.#sessions.values()) session.end();
    this.#link?.end(new SidecarError("closed", "the client has been closed"));
  }
  #connected() {
    const { connection, error } = this.getState();
    if (connection === "connected" && this.#link) return this.#link;
    if (connection === "closed") throw new SidecarError("closed", "the client has been closed");
    throw new SidecarError("disconnected", error ?? "no connection to the host");
  }
  get #closed() {
    return this.getState().connection === "closed";
  }
  async #open(method, params, options) {
    for (; ; ) {
      await this.until((state) => state.connection === "connected");
      try {
        const link2 = this.#connected();
        return await link2.call(method, params, (snapshot) => {
          const id = snapshot.session_id;
          const session = this.#sessions.get(id) ?? new Session(link2, snapshot, options, () => this.#sessions.delete(id));
          const { tools, getKey, client_env } = session.options;
          session.options = {
            tools: options.tools ?? tools,
            getKey: options.getKey ?? getKey,
            client_env: options.client_env ?? client_env
          };
          this.#sessions.set(id, session);
          return session;
        });
      } catch (error) {
        if (!hasReason(error, "disconnected")) throw error;
      }
    }
  }
  async #connect() {
    const endpoint = typeof this.#source === "function" ? await this.#source() : this.#source;
    if (this.#closed) return;
    const link2 = new Link(this.#dial, endpoint, this.#heartbeatMs, {
      event: (event) => event.session_id ? this.#sessions.get(event.session_id)?.receive(event) : this.#events.emit(event),
      invoke: (call, signal) => runTool(this.#sessions.get(call.session_id)?.options.tools, call, signal)
    });
    this.#link = link2;
    await link2.ready;
    if (this.#closed) return;
    void link2.ended.then((cause) => this.#reconnect(cause, FIRST_RETRY_MS));
    for (const session of this.#sessions.values()) session.use(link2);
    this.update({ connection: "connected", error: void 0 });
  }
  #reconnect(cause, delay) {
    if (this.#closed) return;
    const again = (error2) => this.#reconnect(error2, Math.min(2 * delay, LAST_RETRY_MS));
    this.#retry = setTimeout(() => this.#connect().catch(again), delay);
    const error = messageOf(cause);
    if (this.getState().error === error) return;
    this.update({ connection: "reconnecting", error });
    for (const session of this.#sessions.values()) session.use(void 0, error);
  }
};

// ../../sdk/ts/src/browser.ts
function connect(endpoint, options = {}) {
  return Client.open((url, protocols) => new WebSocket(url, protocols), endpoint, options);
}

// src/access.ts
var AGAIN = "Run `sidecar web` for a new link, or press Enter where it is running.";
var STALE_TOKEN = `The host does not accept this page's token: each start of the host makes a new one. ${AGAIN}`;
async function signIn() {
  const given = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  history.replaceState(null, "", "/");
  const code = given.get("code");
  const token = code ? await redeem(code) : given.get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    const folder = given.get("cwd");
    if (folder) {
      sessionStorage.setItem("folder", folder);
      sessionStorage.removeItem("session");
    }
  }
  const known = sessionStorage.getItem("token");
  if (known) return known;
  if (code) throw new Error(`This link has expired or has been used: it works once, within two minutes. ${AGAIN}`);
  throw new Error(`This tab was opened without a link that lets it in. ${AGAIN}`);
}
async function redeem(code) {
  const response = await fetch("/api/web/token", { method: "POST", body: new URLSearchParams({ code }) });
  if (response.status === 401) return void 0;
  const body = await response.json();
  if (!response.ok) throw new Error(`The host refused the link (${body.error}). ${AGAIN}`);
  return body.token;
}

// src/dom.ts
function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, children);
  return node;
}
function fill(node, children) {
  node.replaceChildren();
  for (const child of children) if (child) node.append(child);
}
function button(label, onclick, className = "") {
  return el("button", { type: "button", className, onclick }, label);
}
function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}
var Failure = class {
  node = el("p", { className: "failure", role: "alert" });
  show(reason) {
    this.node.textContent = reason;
  }
  async during(action) {
    this.node.textContent = "";
    try {
      await action();
    } catch (error) {
      this.show(reasonOf(error));
    }
  }
};
function disclosure(summary, body, open = false) {
  const node = el("details", { open }, el("summary", {}, ...summary));
  const build = () => node.append(el("div", {}, ...body()));
  if (open) build();
  else node.addEventListener("toggle", build, { once: true });
  return node;
}

// src/text.ts
var SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
var INVISIBLE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
function visible(text) {
  return text.replaceAll("\r\n", "\n").replace(INVISIBLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
function output(text) {
  return visible(text.replace(SEQUENCE, "").replace(/\r\n?/g, "\n")).trimEnd();
}
function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}
function when(date) {
  const today = date.toDateString() === (/* @__PURE__ */ new Date()).toDateString();
  return date.toLocaleString(void 0, today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" });
}

// src/diff.ts
function diffView(diff) {
  const node = el("pre", { className: "diff" });
  const lines = visible(diff).replace(/\n$/, "").split("\n");
  let run;
  lines.forEach((line, at) => {
    const className = kindOf(line, lines[at - 1], lines[at + 1]);
    if (run?.className !== className) run = node.appendChild(el("span", { className }));
    run.append(`${line}
`);
  });
  node.normalize();
  return node;
}
function kindOf(line, before = "", after = "") {
  const header = line.startsWith("--- ") && after.startsWith("+++ ") || line.startsWith("+++ ") && before.startsWith("--- ");
  if (header || line.startsWith("diff ")) return "file";
  return { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "same";
}

// src/inline.ts
var SPAN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`{1,3})(?<code>[^`].{0,2000}?)\k<ticks>(?!`)/,
    /!?\[(?<label>[^[\]\n]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"\n]{0,200}")?\)/,
    /(?<bare>https?:\/\/[^\s<>`]{0,2000}[\w/=#])/,
    /\*\*(?<strong>\S.{0,1000}?)(?<!\s)\*\*(?!\*)/,
    /~~(?<struck>\S.{0,1000}?)~~/,
    /(?<![\w*])\*(?<starred>[^\s*][^*\n]{0,1000})(?<!\s)\*/,
    /(?<!\w)_(?<underscored>[^\s_][^_\n]{0,1000})(?<!\s)_(?!\w)/
  ].map((pattern) => pattern.source).join("|"),
  "g"
);
var MAX_DEPTH = 4;
function inline(text, depth = 0) {
  const nodes = new DocumentFragment();
  let end = 0;
  for (const match of depth < MAX_DEPTH ? text.matchAll(SPAN) : []) {
    nodes.append(text.slice(end, match.index), span(match.groups ?? {}, depth + 1) || match[0]);
    end = match.index + match[0].length;
  }
  nodes.append(text.slice(end));
  return nodes;
}
function span(found, depth) {
  const { escaped, code, label, target, bare, strong, struck, starred, underscored } = found;
  if (code) return el("code", {}, code);
  if (target) return link(target, inline(label || target, depth));
  if (bare) return link(bare, bare);
  if (strong) return el("strong", {}, inline(strong, depth));
  if (struck) return el("del", {}, inline(struck, depth));
  return escaped ?? el("em", {}, inline(starred ?? underscored ?? "", depth));
}
function link(href, label) {
  return /^(https?:\/\/|mailto:)/i.test(href) && el("a", { href, title: href, target: "_blank", rel: "noreferrer" }, label);
}

// src/markdown.ts
var FENCE = /^( *)(`{3,}|~{3,}(?!~))([^`]*)$/;
var HEADING = /^(#{1,6}) (.*)/;
var RULE = /^ {0,3}(-{3,}|\*{3,}|_{3,}) *$/;
var QUOTE = /^ {0,3}> ?/;
var ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
var TABLE_RULE = /^[ :|]*-[ :|-]*$/;
var MAX_DEPTH2 = 12;
var Markdown = class {
  node = el("div", { className: "markdown" });
  #settledLength = 0;
  #open = [];
  constructor(text = "") {
    this.show(text);
  }
  show(text) {
    const lines = text.slice(this.#settledLength).split("\n");
    const shown = lines.map((line) => visible(line.replace(/\r$/, "")));
    const parsed = blocks(shown, 0);
    for (const node of this.#open) node.remove();
    for (const [node] of parsed) this.node.append(node);
    this.#open = parsed.slice(-2).map(([node]) => node);
    for (const line of lines.slice(0, parsed.at(-3)?.[1] ?? 0)) this.#settledLength += line.length + 1;
  }
};
function blocks(lines, depth) {
  const found = [];
  for (let at = 0; at < lines.length; ) {
    const next = lines[at]?.trim() ? block(lines, at, depth) : void 0;
    if (next) found.push(next);
    at = next?.[1] ?? at + 1;
  }
  return found;
}
function block(lines, at, depth) {
  const line = lines[at] ?? "";
  const [, indent = "", fence, language = ""] = FENCE.exec(line) ?? [];
  if (fence) {
    const end2 = until(lines, at + 1, (next) => next.trim().startsWith(fence) && /^(`+|~+)$/.test(next.trim()));
    const code = lines.slice(at + 1, end2).map((next) => outdent(next, indent.length));
    return [language.trim() === "diff" ? diffView(code.join("\n")) : el("pre", {}, code.join("\n")), end2 + 1];
  }
  const [, level, heading = ""] = HEADING.exec(line) ?? [];
  if (level) return [el(level.length < 3 ? "h2" : "h3", {}, inline(heading)), at + 1];
  if (RULE.test(line)) return [el("hr"), at + 1];
  if (QUOTE.test(line) && depth < MAX_DEPTH2) {
    const end2 = until(lines, at, (next) => !QUOTE.test(next));
    const quoted = lines.slice(at, end2).map((next) => next.replace(QUOTE, ""));
    return [nested(el("blockquote"), quoted, depth), end2];
  }
  if (ITEM.test(line) && depth < MAX_DEPTH2) return list(lines, at, depth);
  if (startsTable(lines, at)) return table(lines, at);
  const starts = [FENCE, HEADING, RULE, QUOTE, ITEM];
  const end = until(
    lines,
    at + 1,
    (next, i) => !next.trim() || starts.some((start2) => start2.test(next)) || startsTable(lines, i)
  );
  return [el("p", {}, inline(lines.slice(at, end).join("\n"))), end];
}
function until(lines, from, ends) {
  let at = from;
  while (at < lines.length && !ends(lines[at] ?? "", at)) at++;
  return at;
}
function outdent(line, width) {
  return line.slice(Math.min(width, line.length - line.trimStart().length));
}
function nested(parent, lines, depth) {
  for (const [node] of blocks(lines, depth + 1)) parent.append(node);
  return parent;
}
function list(lines, from, depth) {
  const numberOf = (item2) => Number.parseInt(item2?.[2] ?? "", 10);
  let at = from;
  let item = ITEM.exec(lines[at] ?? "");
  const bulleted = Number.isNaN(numberOf(item));
  const node = bulleted ? el("ul") : el("ol", { start: numberOf(item) });
  while (item && Number.isNaN(numberOf(item)) === bulleted) {
    const [marker, indent = ""] = item;
    const end = until(lines, at + 1, (next) => next.trim() !== "" && !next.startsWith(`${indent}  `));
    const rest = lines.slice(at + 1, end).map((next) => outdent(next, marker.length));
    node.append(nested(el("li"), [lines[at]?.slice(marker.length) ?? "", ...rest], depth));
    at = end;
    item = ITEM.exec(lines[at] ?? "");
  }
  return [node, at];
}
function startsTable(lines, at) {
  const rule = lines[at + 1] ?? "";
  return Boolean(lines[at]?.includes("|")) && rule.includes("|") && TABLE_RULE.test(rule);
}
function table(lines, at) {
  const row = (line, tag) => {
    const cells = line.trim().replace(/^\||\|$/g, "");
    const node2 = el("tr");
    fill(
      node2,
      cells.split(/(?<!\\)\|/).map((cell) => el(tag, {}, inline(cell.trim().replaceAll("\\|", "|"))))
    );
    return node2;
  };
  const end = until(lines, at + 2, (next) => !next.includes("|"));
  const node = el("table", {}, row(lines[at] ?? "", "th"));
  for (const line of lines.slice(at + 2, end)) node.append(row(line, "td"));
  return [el("div", { className: "table" }, node), end];
}

// src/entries.ts
var LIVE_OUTPUT = 8e3;
var SHORT_OUTPUT_LINES = 12;
function entryView(entry) {
  switch (entry.kind) {
    case "user":
      return entry.via === "host" ? noticeView(entry.text) : el("article", { className: "user", ariaLabel: "You" }, visible(entry.text));
    case "assistant": {
      const reasoning = entry.reasoning && disclosure(["Reasoning"], () => [el("p", {}, visible(entry.reasoning))]);
      return el("article", { className: "reply", ariaLabel: "Agent" }, reasoning, new Markdown(entry.text).node);
    }
    case "call":
      return callView(entry);
    case "notice":
      return noticeView(entry.text, entry.level);
  }
}
function noticeView(text, level = "") {
  return el("p", { className: `notice ${level}` }, visible(text));
}
function liveView(entry) {
  return entry.kind === "call" ? liveCall(entry) : liveReply();
}
function liveReply() {
  const thought = el("p");
  const reasoning = el("details", {}, el("summary", {}, "Reasoning"), el("div", {}, thought));
  const text = new Markdown();
  let thoughtLength = 0;
  return {
    node: el("article", { className: "reply", ariaLabel: "Agent" }, reasoning, text.node),
    show(entry) {
      if (entry.kind !== "assistant") return;
      reasoning.hidden = !entry.reasoning;
      if (entry.reasoning.length > thoughtLength) thought.append(visible(entry.reasoning.slice(thoughtLength)));
      thoughtLength = entry.reasoning.length;
      text.show(entry.text);
    }
  };
}
function liveCall(call) {
  const tail = el("pre");
  const body = () => [el("div", { className: "tail" }, tail)];
  return {
    node: callFrame(call, disclosure(callLine(call, "running", "running"), body, true)),
    show(entry) {
      if (entry.kind === "call") tail.textContent = output(entry.output.slice(-LIVE_OUTPUT));
    }
  };
}
function callView(call) {
  const result = fieldsOf(call.result);
  const diff = call.diff ?? textOf(result.diff);
  const printed = textOf(result.output);
  const [label, tone] = outcomeOf(call);
  const written = call.name === "write_file" && tone === "good" ? textOf(fieldsOf(call.args).content) : void 0;
  const ran = printed === void 0 ? void 0 : [printed, textOf(result.error)].filter(Boolean).join("\n");
  const text = output(ran ?? written ?? textOf(result.content) ?? pretty(call.result));
  const short = (printed || written) && text.split("\n", SHORT_OUTPUT_LINES + 1).length <= SHORT_OUTPUT_LINES;
  const body = () => [
    diff ? diffView(diff) : text && el("pre", {}, text),
    disclosure(["Arguments"], () => [el("pre", {}, visible(pretty(call.args)))])
  ];
  return callFrame(call, disclosure(callLine(call, label, tone), body, Boolean(diff || short || tone === "bad")));
}
function callFrame(call, content) {
  return el("article", { className: call.parentId ? "call nested" : "call", ariaLabel: `Call of ${call.name}` }, content);
}
function callLine(call, outcome, tone) {
  const args = fieldsOf(call.args);
  const context = call.context.replace(`${call.name} `, "");
  const subject = textOf(args.command) ?? textOf(args.pattern) ?? textOf(args.path) ?? (context || Object.values(args).find((value) => typeof value === "string"));
  return [
    el("b", {}, visible(call.name)),
    el("code", {}, visible(subject?.slice(0, 500) ?? "")),
    el("span", { className: `outcome ${tone}` }, outcome)
  ];
}
function outcomeOf(call) {
  const { status, reason, exit_code: code, error } = fieldsOf(call.result);
  if (status === "blocked") return [textOf(reason) ?? "blocked", reason === "denied" ? "plain" : "bad"];
  if (typeof code === "number" && code !== 0) return [`exit ${code}`, "bad"];
  if (call.isError ?? error) return ["failed", "bad"];
  return [call.seconds && call.seconds >= 1 ? `done in ${call.seconds.toFixed(1)} s` : "done", "good"];
}
function fieldsOf(value) {
  return typeof value === "object" && value ? value : {};
}
function textOf(value) {
  return typeof value === "string" ? value : void 0;
}
function pretty(value) {
  return textOf(value) ?? JSON.stringify(value, null, 2) ?? "";
}

// src/cards.ts
var SETTLE_MS = 400;
var ALLOWANCES = [
  ["once", "Allow once"],
  ["session", "Allow for this session"],
  ["always", "Always allow"]
];
var Cards = class {
  #batch = el("div", { className: "batch" });
  #list = el("div");
  node = el("section", { className: "cards", ariaLabel: "Requests" }, this.#batch, this.#list);
  #cards = /* @__PURE__ */ new Map();
  /** Requests that the host has called over, whether or not its event has arrived. */
  #over = /* @__PURE__ */ new Set();
  #settling;
  #session;
  #leave;
  constructor(session, leave) {
    this.#session = session;
    this.#leave = leave;
  }
  focus() {
    const [first] = this.#cards.values();
    if (first) first.node.focus();
    else this.#leave();
  }
  show() {
    const open = this.#session.getState().requests.filter(({ prompt_id }) => !this.#over.has(prompt_id));
    const gone = [...this.#cards].filter(([id]) => !open.some(({ prompt_id }) => prompt_id === id));
    const added = open.filter(({ prompt_id }) => !this.#cards.has(prompt_id));
    this.node.hidden = open.length === 0;
    if (gone.length + added.length === 0) return;
    const focused = this.node.contains(document.activeElement);
    for (const [id, card] of gone) {
      card.node.remove();
      this.#cards.delete(id);
    }
    for (const request of added) this.#cards.set(request.prompt_id, this.#add(request));
    this.#showBatch();
    this.#settle();
    if (focused && !this.node.contains(document.activeElement)) this.focus();
  }
  #settle() {
    const mark = (disabled) => {
      for (const node of this.node.querySelectorAll("button")) node.ariaDisabled = String(disabled);
    };
    mark(true);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = void 0;
      mark(false);
    }, SETTLE_MS);
  }
  #button(label, action, className = "") {
    return el("button", { type: "button", className, onclick: () => this.#settling ?? action() }, label);
  }
  #showBatch() {
    const cards = [...this.#cards.values()].filter(({ request }) => request.kind === "approval");
    const all = (choice) => async () => {
      for (const card of cards) await this.#respond(card, choice);
    };
    const heading = el("b", { ariaLive: "polite" }, `${cards.length} calls wait for you`);
    const allowAll = () => {
      const end = cards.at(-1)?.node.querySelector(".actions")?.getBoundingClientRect().top ?? 0;
      if (end <= this.node.getBoundingClientRect().bottom) return all("once")();
      this.node.scrollBy(0, Math.max(this.node.clientHeight - this.#batch.offsetHeight, 1));
      heading.textContent = "Read to the end, then press again";
      return this.#settle();
    };
    this.#batch.hidden = cards.length < 2;
    fill(this.#batch, [
      heading,
      this.#button(`Allow all ${cards.length} once`, allowAll),
      this.#button(`Deny all ${cards.length}`, all("deny"))
    ]);
  }
  #add(request) {
    const asks = request.kind === "clarify";
    const title = visible(asks ? request.question ?? "" : `Needs your consent: ${request.description}`);
    const label = asks ? "Your answer" : "Deny with a message";
    const card = {
      request,
      node: el("article", { className: `card ${request.kind}`, ariaLabel: title, tabIndex: -1 }),
      failure: new Failure(),
      message: el("input", { ariaLabel: label, placeholder: label, autocomplete: "off" })
    };
    const answer = (text) => this.#send(card, () => this.#session.answer(request, text));
    const submit = () => asks ? answer(card.message.value) : this.#respond(card, "deny");
    card.message.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing && card.message.value.trim()) void submit();
    };
    const choices = asks ? request.choices.map((choice) => this.#button(visible(choice), () => answer(choice))) : ALLOWANCES.filter(([choice]) => request.choices.includes(choice)).map(
      ([choice, text]) => this.#button(text, () => this.#respond(card, choice), choice === "once" ? "primary" : "")
    );
    const written = el("span", { className: "written" }, card.message, this.#button(asks ? "Answer" : "Deny", submit));
    fill(card.node, [
      el("h2", {}, title),
      request.subagent_id && el("p", { className: "muted" }, `Asked by subagent ${request.subagent_id}`),
      ...asks ? [] : describe(request),
      el("div", { className: "actions" }, ...choices, written, asks && this.#button("Skip", () => answer(""))),
      card.failure.node
    ]);
    this.#list.append(card.node);
    return card;
  }
  #respond(card, choice) {
    const message = choice === "deny" ? card.message.value.trim() : "";
    return this.#send(card, () => this.#session.respond(card.request, choice, message || void 0));
  }
  async #send(card, send) {
    if (card.sending) return;
    card.sending = true;
    await card.failure.during(async () => {
      try {
        await send();
      } catch (error) {
        if (!(error instanceof SidecarError)) throw error;
        if (error.reason !== "stale_generation") throw new Error(`Your answer did not go through: ${error.message}`);
      }
      this.#over.add(card.request.prompt_id);
      this.show();
    });
    card.sending = false;
    card.failure.node.scrollIntoView({ block: "nearest" });
  }
};
function describe(request) {
  const fact = (name, ...values) => values.some(Boolean) ? [el("dt", {}, name), ...values.map((value) => el("dd", {}, value))] : [];
  const effects = request.effects.map(({ text, reason }) => el(reason ? "strong" : "span", {}, visible(text)));
  return [
    el("pre", { className: "command" }, visible(request.command)),
    el(
      "dl",
      {},
      ...fact("Does", request.summary !== request.command && visible(request.summary ?? "")),
      ...fact("Folder", visible(request.cwd)),
      ...fact("Effects", ...effects),
      ...fact("Undo", visible(request.undo ?? "")),
      ...fact("A grant covers", ...(request.covers ?? []).map(visible))
    ),
    request.diff && diffView(request.diff),
    disclosure([`Arguments of ${visible(request.tool)}`], () => [el("pre", {}, visible(pretty(request.args)))])
  ];
}

// src/composer.ts
var Composer = class {
  failure = new Failure();
  input = el("textarea", { ariaLabel: "Message", placeholder: "Message, / or !", rows: 1 });
  #menu = el("ul", { id: "commands", className: "menu", role: "listbox", ariaLabel: "Commands", hidden: true });
  #send = button("Send", () => this.#submit(), "primary");
  #stop = button("Stop", () => this.#interrupt());
  node = el(
    "div",
    { className: "composer" },
    this.failure.node,
    this.#menu,
    el("div", { className: "field" }, this.input, this.#stop, this.#send)
  );
  #client;
  #actions;
  #offers = [];
  #chosen = 0;
  constructor(client, actions) {
    this.#client = client;
    this.#actions = actions;
    this.input.setAttribute("aria-controls", this.#menu.id);
    this.input.oninput = () => this.#complete();
    this.input.onkeydown = (event) => {
      if (!event.isComposing && this.#press(event)) event.preventDefault();
    };
    this.input.onblur = () => this.#offer([]);
  }
  set running(running) {
    if (!running && document.activeElement === this.#stop) this.input.focus();
    this.#stop.hidden = !running;
    this.#send.textContent = running ? "Queue" : "Send";
  }
  /** Says whether the key has been used. */
  #press({ key, shiftKey }) {
    const offer = this.#offers[this.#chosen];
    if (shiftKey) return false;
    if (offer && (key === "ArrowDown" || key === "ArrowUp")) {
      this.#offer(this.#offers, (this.#chosen + this.#offers.length + (key === "ArrowUp" ? -1 : 1)) % this.#offers.length);
    } else if (offer && key === "Escape") this.#offer([]);
    else if (offer && key === "Tab") this.#accept(offer.line);
    else if (offer && key === "Enter" && this.#completes(offer.line)) this.#accept(offer.line);
    else if (key === "Enter") this.#submit();
    else if (key === "Escape" && !this.#stop.hidden) this.#interrupt();
    else return false;
    return true;
  }
  /** Enter takes an offer for half a word. A command that is whole runs as it was typed, unless another was picked. */
  #completes(line) {
    const typed = this.input.value;
    return this.#chosen > 0 || !typed.endsWith(" ") && line.trim() !== typed;
  }
  #interrupt() {
    void this.failure.during(() => this.#actions.stop());
  }
  #submit() {
    const text = this.input.value;
    if (!text.trim()) return;
    this.input.value = "";
    this.input.focus();
    this.#offer([]);
    void this.failure.during(
      () => this.#actions.send(text).catch((error) => {
        this.input.value = [text, this.input.value].filter(Boolean).join("\n");
        throw error;
      })
    );
  }
  async #complete() {
    const text = this.input.value;
    if (this.#offers.length) this.#offer([]);
    if (!/^\/[\w-]*( \S*)?$/.test(text)) return;
    const found = await this.#client.call("complete.slash", { text }).catch(() => void 0);
    if (!found || this.input.value !== text) return;
    this.#offer(found.items.map((item) => ({ ...item, line: `${text.slice(0, found.replace_from)}${item.text}` })));
  }
  #accept(line) {
    this.input.value = `${line.trimEnd()} `;
    void this.#complete();
  }
  #offer(offers, chosen = 0) {
    this.#offers = offers;
    this.#chosen = chosen;
    this.#menu.hidden = offers.length === 0;
    const options = offers.map(({ display, meta, line }, at) => {
      const onmousedown = (event) => {
        event.preventDefault();
        this.#accept(line);
      };
      const properties = { id: `command-${at}`, role: "option", ariaSelected: String(at === chosen), onmousedown };
      return el("li", properties, el("code", {}, display), el("span", { className: "muted" }, meta));
    });
    fill(this.#menu, options);
    this.input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }
};

// src/microphone.ts
var RATE = 16e3;
var WAV_HEADER = 44;
var DENIED = "The browser may not use the microphone. Allow it for this page, beside the address, and in the system's settings.";
var BUSY = "The microphone is busy or does not start. Close the program that holds it, and try again.";
var REFUSALS = {
  NotAllowedError: DENIED,
  SecurityError: DENIED,
  NotFoundError: "The browser finds no microphone. Connect one, and try again.",
  NotReadableError: BUSY,
  AbortError: BUSY
};
async function openMicrophone(maxSeconds, signal) {
  if (!navigator.mediaDevices) throw new Error("A browser records only on localhost or over HTTPS. Open the page there.");
  const stream2 = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The microphone did not open: ${reasonOf(error)}`);
  });
  const release = () => {
    for (const track of stream2.getTracks()) track.stop();
  };
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  const context = new AudioContext();
  signal.addEventListener("abort", () => context.close());
  await context.audioWorklet.addModule("/static/capture.js");
  const gatherer = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { rate: RATE, maxSeconds }
  });
  const answer = () => new Promise((resolve) => {
    gatherer.port.onmessage = ({ data }) => resolve(data);
    signal.addEventListener("abort", () => resolve(void 0));
  });
  const withinRate = new BiquadFilterNode(context, { type: "lowpass", frequency: Math.min(RATE, context.sampleRate) * 0.45 });
  context.createMediaStreamSource(stream2).connect(withinRate).connect(gatherer);
  await answer();
  return {
    async finish() {
      gatherer.port.postMessage("finish");
      release();
      return base64(wav(await answer() ?? new ArrayBuffer(0)));
    }
  };
}
function wav(samples) {
  const file = new Uint8Array(WAV_HEADER + samples.byteLength);
  const view = new DataView(file.buffer);
  file.set(new TextEncoder().encode("RIFF....WAVEfmt ....................data"));
  view.setUint32(4, file.length - 8, true);
  view.setUint32(16, 16, true);
  view.setUint16(20, 1, true);
  view.setUint16(22, 1, true);
  view.setUint32(24, RATE, true);
  view.setUint32(28, RATE * 2, true);
  view.setUint16(32, 2, true);
  view.setUint16(34, 16, true);
  view.setUint32(40, samples.byteLength, true);
  file.set(new Uint8Array(samples), WAV_HEADER);
  return file;
}
function base64(bytes) {
  if (bytes.toBase64) return bytes.toBase64();
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}

// src/talk.ts
var HOLD_MS = 400;
var Talk = class {
  button = el("button", { type: "button", className: "talk", ariaLabel: "Microphone: talk" }, "Talk");
  #status = el("span", { role: "status", ariaLive: "polite" });
  /** Outside the live region, which would read out every second. */
  #clock = el("span", { className: "clock" });
  #cancel = button("Discard", () => this.#act(() => this.#session.voice.cancel()));
  #retry = button("Retry", () => this.#act(() => this.#session.voice.retry()));
  #hush = button("Stop speaking", () => this.#act(() => this.#session.voice.hush()));
  #speak = el("input", { type: "checkbox", role: "switch" });
  node = el(
    "div",
    { className: "voice" },
    el("p", {}, this.#status, this.#clock),
    this.#retry,
    this.#cancel,
    this.#hush,
    el("label", {}, this.#speak, "Speak replies")
  );
  #session;
  #composer;
  #key = "";
  /** What began the recording and is still down. */
  #held;
  #tick;
  constructor(session, composer) {
    this.#session = session;
    this.#composer = composer;
    this.button.onpointerdown = (event) => {
      if (event.button) return;
      this.button.setPointerCapture(event.pointerId);
      this.#press("pointer");
    };
    this.button.onlostpointercapture = () => this.#release("pointer");
    this.button.onmousedown = (event) => event.preventDefault();
    this.button.oncontextmenu = (event) => event.preventDefault();
    this.button.onclick = ({ detail }) => detail || this.#toggle();
    this.#speak.onchange = () => this.#act(() => session.call("voice.toggle", { action: "tts" })).then(() => this.show());
    session.on("voice.transcript", ({ payload }) => this.#insert(payload.text));
    session.voice.onFailure(({ message }) => composer.failure.show(visible(message)));
    session.voice.recordKey().then(
      (key) => {
        this.#key = key;
        this.show();
      },
      () => {
      }
      // The page shows a disconnect.
    );
  }
  /** Says whether the key was for voice. */
  keyDown(event) {
    const { info, recording, voice, running } = this.#session.getState();
    if (info.voice !== "off" && this.#isRecordKey(event)) {
      if (!event.repeat) this.#press("key");
    } else if (event.key !== "Escape" || event.isComposing) return false;
    else if (recording || voice.state === "transcribing") this.#cancel.click();
    else if (voice.speaking && !running) this.#hush.click();
    else return false;
    return true;
  }
  /** Letting go of either part of the record key ends a hold, and so does leaving the window, which hides the release. */
  keyUp() {
    this.#release("key");
  }
  show() {
    const state = this.#session.getState();
    const { info, recording, voice } = state;
    const listening = recording?.phase === "listening";
    const focused = this.node.contains(document.activeElement) ? document.activeElement : void 0;
    this.button.ariaPressed = String(Boolean(recording));
    this.node.classList.toggle("off", info.voice === "off" && !voice.speaking && !voice.kept);
    this.node.classList.toggle("listening", listening);
    this.#retry.hidden = !voice.kept || voice.state !== "idle" || Boolean(recording);
    this.#cancel.hidden = !recording && voice.state !== "transcribing" && Boolean(this.#retry.hidden);
    this.#hush.hidden = !voice.speaking;
    this.#speak.checked = info.voice === "all";
    if (focused instanceof HTMLElement && focused.hidden) this.#composer.input.focus();
    const key = this.#key.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
    const text = statusOf(state, key);
    if (text !== this.#status.textContent) this.#status.textContent = text;
    const elapsed = listening ? Date.now() - recording.since : 0;
    this.#clock.textContent = listening ? ` ${Math.floor(elapsed / 1e3)} s` : "";
    clearTimeout(this.#tick);
    if (listening) this.#tick = setTimeout(() => this.show(), 1e3 - elapsed % 1e3);
  }
  #isRecordKey({ key, code, ctrlKey, altKey, metaKey, shiftKey }) {
    if (ctrlKey === altKey || metaKey || shiftKey) return false;
    const letter = /^[a-z]$/i.test(key) ? key : code.replace(/^Key/, "");
    return `${ctrlKey ? "ctrl" : "alt"}+${letter.toLowerCase()}` === this.#key;
  }
  #press(by) {
    this.#held = this.#session.getState().recording ? void 0 : { by, since: performance.now() };
    this.#toggle();
  }
  #release(by) {
    if (this.#held?.by !== by) return;
    const long = performance.now() - this.#held.since >= HOLD_MS;
    this.#held = void 0;
    if (long && this.#session.getState().recording) this.#toggle();
  }
  #toggle() {
    const { voice } = this.#session;
    const { info, recording } = this.#session.getState();
    void this.#act(async () => {
      if (recording) return voice.stop();
      if (info.voice === "off") await this.#session.call("voice.toggle", { action: "on" });
      await voice.start(openMicrophone);
    });
  }
  /** The focus follows, so that the Enter that is meant to send these words cannot press a card's button. */
  #insert(text) {
    const { input } = this.#composer;
    const at = input.selectionEnd;
    input.setRangeText(dictation(text, input.value.slice(0, at), input.value.slice(at)), at, at, "end");
    input.focus();
  }
  #act(action) {
    return this.#composer.failure.during(action);
  }
};
function statusOf({ recording, voice, info }, key) {
  if (recording?.phase === "starting") return "Opening the microphone\u2026";
  if (recording?.phase === "listening") return "Recording";
  if (recording || voice.state === "transcribing") return "Transcribing\u2026";
  if (voice.state === "listening") return "Another client is recording.";
  if (voice.speaking) return "Speaking\u2026";
  if (voice.kept) return "Recording kept.";
  return info.voice === "off" ? "" : `Hold or tap Talk${key && ` or ${key}`}.`;
}

// src/timeline.ts
var MAX_DIFF_CHARS = 2e5;
var Timeline = class {
  toggle = button("Checkpoints", () => this.#setOpen(Boolean(this.node.hidden)));
  node = el("aside", { ariaLabel: "Checkpoints", hidden: true, tabIndex: -1 });
  #session;
  #failure = new Failure();
  #outcome = el("div", { className: "restored", role: "status" });
  #empty = el("p", { className: "muted" });
  #list = el("ol", { className: "timeline" });
  #rows = /* @__PURE__ */ new Map();
  constructor(session) {
    this.#session = session;
    const take = button("Take one now", () => this.#act(() => session.call("rollback.create", {})));
    const top = el("div", { className: "actions" }, el("h2", {}, "Checkpoints"), take);
    fill(this.node, [top, this.#failure.node, this.#outcome, this.#empty, this.#list]);
    this.toggle.ariaExpanded = "false";
    this.node.onkeydown = ({ key }) => key === "Escape" ? this.#setOpen(false) : void 0;
    for (const type of ["tool.complete", "session.updated"]) session.on(type, () => this.node.hidden || this.#act());
  }
  #setOpen(open) {
    this.node.hidden = !open;
    this.toggle.ariaExpanded = String(open);
    (open ? this.node : this.toggle).focus();
    this.#collapse();
    if (open) void this.#act();
  }
  #collapse() {
    this.#outcome.replaceChildren();
    for (const details of this.#list.querySelectorAll("details")) details.open = false;
  }
  /** Runs an action, and then reads the list again. Rows are kept, so an open diff stays open. */
  #act(action) {
    return this.#failure.during(async () => {
      await action?.();
      const { enabled, reason, checkpoints } = await this.#session.call("rollback.list");
      const off = `This session takes no checkpoints${reason ? `: ${reason}` : ". Sessions that start on this page do."}`;
      this.#empty.textContent = enabled ? "None yet. One is taken before each call that may change files." : off;
      this.#empty.hidden = checkpoints.length > 0;
      const rows = new Map(checkpoints.map((point) => [point.hash, this.#rows.get(point.hash) ?? this.#row(point)]));
      for (const [hash, row] of this.#rows) if (!rows.has(hash)) row.remove();
      for (const row of [...rows.values()].reverse()) if (!row.parentNode) this.#list.prepend(row);
      this.#rows = rows;
    });
  }
  #row(point) {
    const body = el("div");
    const failure = new Failure();
    const summary = el("summary", {}, el("span", {}, visible(point.message)), el("small", {}, when(new Date(point.timestamp))));
    const details = el("details", { name: "checkpoint" }, summary, failure.node, body);
    details.ontoggle = () => {
      body.replaceChildren();
      if (details.open) void failure.during(async () => fill(body, await this.#changes(point, failure)));
    };
    return el("li", {}, details);
  }
  async #changes({ hash }, failure) {
    const { stat, diff, truncated } = await this.#session.call("rollback.diff", { hash, max_chars: MAX_DIFF_CHARS });
    const plan = el("div");
    return [
      el("p", { className: "muted" }, diff || stat ? "Changed since then:" : "Nothing has changed since then."),
      stat && el("pre", {}, visible(stat)),
      el(
        "p",
        {},
        button("Preview restore", () => failure.during(() => this.#preview(hash, false, plan, failure)))
      ),
      plan,
      diff && diffView(diff),
      truncated && el("p", { className: "muted" }, `The diff is cut at ${count(MAX_DIFF_CHARS, "character")}.`)
    ];
  }
  async #preview(hash, all, into, failure) {
    const restore = (dry_run) => this.#session.call("rollback.restore", { hash, all, dry_run });
    const plan = await restore(true);
    if (!plan.success) throw new Error(plan.error);
    const confirm = async () => {
      if (JSON.stringify(await restore(true)) !== JSON.stringify(plan)) {
        await this.#preview(hash, all, into, failure);
        throw new Error("Nothing was restored: the folder has changed since the preview. Check the new one.");
      }
      await this.#act(async () => this.#report(await restore(false)));
    };
    const again = () => failure.during(() => this.#preview(hash, !all, into, failure));
    const mine = el(
      "label",
      {},
      el("input", { type: "checkbox", checked: all, onchange: again }),
      " Also take back my own edits"
    );
    const go = button(
      "Restore",
      () => {
        go.disabled = true;
        return failure.during(confirm).then(() => {
          go.disabled = false;
        });
      },
      "primary"
    );
    const cancel = button("Cancel", () => {
      into.closest("details")?.querySelector("summary")?.focus();
      into.replaceChildren();
    });
    const card = el(
      "section",
      { className: "card", ariaLabel: "Preview", tabIndex: -1 },
      el("h2", {}, "A restore would do this"),
      ...describe2(plan),
      (all || Boolean(plan.skipped_user_edits?.length)) && mine,
      el("div", { className: "actions" }, go, cancel)
    );
    fill(into, [card]);
    card.focus();
  }
  #report(result) {
    this.#collapse();
    const headline = result.success ? "Restored. The newest checkpoint undoes this." : `The restore failed: ${result.error}`;
    fill(this.#outcome, [el("p", { className: result.success ? "" : "failure" }, visible(headline)), ...describe2(result)]);
    this.node.focus();
    this.node.scrollTop = 0;
  }
};
function describe2(result) {
  const deleted = new Set(result.deleted_files);
  const groups = [
    ["Taken back", result.restored_files?.filter((file) => !deleted.has(file))],
    ["Deleted", result.deleted_files],
    ["Your edits, kept", result.skipped_user_edits],
    ["Too large, kept", result.skipped_oversize],
    ["Ignored, kept", result.skipped_ignored],
    ["Failed", result.failed_files],
    ["Conversation", result.history_removed ? [`Loses its latest turn: ${count(result.history_removed, "message")}`] : []]
  ];
  const facts = groups.flatMap(
    ([name, lines]) => lines?.length ? [el("dt", {}, name), el("dd", {}, visible(lines.join("\n")))] : []
  );
  return [result.success && !result.restored_files?.length && el("p", {}, "No file changes."), el("dl", {}, ...facts)];
}

// src/transcript.ts
var WINDOW = 60;
var NEAR_END_PX = 40;
var Transcript = class {
  #earlier = button("", () => this.#showEarlier(), "earlier");
  #settled = el("div", { role: "log", ariaLabel: "Messages" });
  #streaming = el("div");
  #column = el("div", { className: "column" }, this.#earlier, this.#settled, this.#streaming);
  node = el("section", { className: "transcript", ariaLabel: "Conversation", tabIndex: 0 }, this.#column);
  #messages = [];
  /** The nodes of the last of `#messages`. */
  #shown = [];
  #live = /* @__PURE__ */ new Map();
  #snapshot = 0;
  #following = true;
  #lastTop = 0;
  #pending;
  constructor() {
    this.node.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.node;
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#following = true;
      else if (scrollTop < this.#lastTop) this.#following = false;
      this.#lastTop = scrollTop;
    };
    this.node.onclick = ({ target }) => {
      if (target instanceof Element && target.closest("details:not([open]) > summary")) this.#following = false;
    };
    const resized = new ResizeObserver(() => this.#following && this.follow());
    resized.observe(this.node);
    resized.observe(this.#column);
  }
  follow() {
    this.#following = true;
    this.node.scrollTop = this.node.scrollHeight;
    this.#lastTop = this.node.scrollTop;
  }
  /** Draws at most once a frame. */
  show(state) {
    if (!this.#pending) requestAnimationFrame(() => this.#draw());
    this.#pending = state;
  }
  /** Adds something that only this page knows, such as a command's answer. */
  note(node) {
    this.#draw();
    this.#settled.append(node);
    this.follow();
  }
  #draw() {
    const state = this.#pending;
    this.#pending = void 0;
    if (!state) return;
    if (state.messages !== this.#messages) this.#drawSettled(state);
    for (const [key, view] of this.#live) {
      if (state.live.some((entry) => entry.key === key)) continue;
      view.node.remove();
      this.#live.delete(key);
    }
    for (const entry of state.live) {
      const view = this.#live.get(entry.key) ?? { ...liveView(entry), entry: void 0 };
      if (!view.entry) this.#streaming.append(view.node);
      if (view.entry !== entry) view.show(entry);
      this.#live.set(entry.key, { ...view, entry });
    }
  }
  #drawSettled({ messages, snapshot }) {
    let from = this.#messages.length;
    if (snapshot.count !== this.#snapshot) {
      this.#snapshot = snapshot.count;
      this.#settled.replaceChildren();
      this.#shown = [];
      from = Math.max(0, messages.length - WINDOW);
    }
    this.#messages = messages;
    for (const entry of messages.slice(from)) this.#shown.push(this.#settled.appendChild(entryView(entry)));
    if (this.#following && this.#shown.length > WINDOW) {
      this.#shown = this.#shown.slice(-WINDOW);
      while (this.#settled.firstChild !== this.#shown[0]) this.#settled.firstChild?.remove();
    }
    this.#labelEarlier();
  }
  #showEarlier() {
    const end = this.#messages.length - this.#shown.length;
    const nodes = this.#messages.slice(Math.max(0, end - WINDOW), end).map(entryView);
    const fromEnd = this.node.scrollHeight - this.node.scrollTop;
    this.#following = false;
    this.#settled.prepend(...nodes);
    this.#shown.unshift(...nodes);
    this.#labelEarlier();
    this.node.scrollTop = this.node.scrollHeight - fromEnd;
  }
  #labelEarlier() {
    const left = this.#messages.length - this.#shown.length;
    this.#earlier.hidden = left === 0;
    this.#earlier.textContent = `Show earlier (${count(left, "message")})`;
  }
};

// src/chat.ts
var GO_ON = "sidecar crashed during the last turn. Check what was done, and go on from there.";
var MODES = {
  "read-only": "Read only",
  ask: "Ask for everything",
  risk: "Ask when risky",
  yolo: "Never ask"
};
var Chat = class {
  node;
  session;
  composer;
  cards;
  talk;
  #transcript = new Transcript();
  #timeline;
  #title = el("h1");
  #facts = el("p", { className: "facts" });
  #mode = el("select", { ariaLabel: "Approval mode" });
  #waiting = el("div", { className: "waiting" });
  #activity = el("p", { className: "activity", role: "status" });
  #shown;
  constructor(client, session, menu) {
    this.session = session;
    this.composer = new Composer(client, { send: (text) => this.#send(text), stop: () => session.interrupt() });
    this.talk = new Talk(session, this.composer);
    this.composer.input.after(this.talk.button);
    this.composer.node.append(this.talk.node);
    this.cards = new Cards(session, () => this.composer.input.focus());
    this.#timeline = new Timeline(session);
    for (const [value, label] of Object.entries(MODES)) this.#mode.append(el("option", { value }, label));
    this.#mode.onchange = () => this.composer.failure.during(() => this.#setMode());
    const heading = el("div", { className: "heading" }, this.#title, this.#facts);
    const dock = el("div", { className: "dock column" }, this.#waiting, this.cards.node, this.#activity, this.composer.node);
    this.node = el(
      "main",
      {},
      el("header", {}, menu, heading, this.#mode, this.#timeline.toggle),
      el("div", { className: "panes" }, el("div", { className: "chat" }, this.#transcript.node, dock), this.#timeline.node)
    );
    session.subscribe((state) => this.#show(state));
    session.on("subagent.start", ({ payload }) => this.#note(`Subagent ${payload.subagent_id} starts: ${payload.goal}`));
    session.on("subagent.complete", ({ payload }) => this.#note(`Subagent ${payload.subagent_id}: ${payload.status}`));
    this.#show(session.getState());
  }
  #note(text) {
    this.#transcript.note(el("p", { className: "notice" }, visible(text)));
  }
  async #setMode() {
    try {
      await this.session.call("config.set", { key: "approval_mode", value: this.#mode.value });
    } catch (error) {
      this.#mode.value = this.session.getState().info.approval_mode;
      throw error;
    }
  }
  async #send(text) {
    const line = text.trim();
    this.#transcript.follow();
    if (/^\/[^\s/.]*(\s|$)/.test(line)) {
      const result = await this.session.call("slash.exec", { command: line });
      if (result.type === "send") await this.session.submit(result.message ?? "");
      else this.#transcript.note(el("pre", { className: "answer" }, el("b", {}, `${visible(line)}
`), visible(result.output)));
      return;
    }
    if (this.session.getState().connection === "reconnecting") throw new Error("Not sent: there is no connection to the host.");
    await this.session.dismissLost();
    if (line.startsWith("!")) await this.session.callTool("terminal", { command: line.slice(1) });
    else await this.session.submit(text);
  }
  #show(state) {
    const before = this.#shown;
    const changed = (...keys) => keys.some((key) => state[key] !== before?.[key]);
    this.#shown = state;
    this.#transcript.show(state);
    if (changed("requests")) this.cards.show();
    if (changed("info", "usage", "requests")) this.#showHeader(state);
    if (changed("queue", "lost")) this.#showWaiting(state);
    if (changed("voice", "recording", "info")) this.talk.show();
    if (changed("running")) this.composer.running = state.running;
    if (changed("running", "generating", "requests", "connection", "error", "info")) {
      const text = activityOf(state);
      if (text !== this.#activity.textContent) this.#activity.textContent = text;
      this.#activity.classList.toggle("trouble", state.connection !== "connected");
    }
  }
  #showHeader({ info, requests }) {
    const title = visible(info.title) || "New session";
    this.#title.textContent = title;
    this.#facts.textContent = visible([info.model || "no model", info.cwd].filter(Boolean).join(" \xB7 "));
    this.#facts.title = `${this.#facts.textContent}
Sandbox: ${info.sandbox}`;
    this.#mode.value = info.approval_mode;
    this.#mode.className = info.approval_mode;
    document.title = `${requests.length ? `(${requests.length}) ` : ""}${title} \u2013 sidecar`;
  }
  #showWaiting({ queue, lost }) {
    const act = (label, action, className = "") => button(label, () => this.composer.failure.during(action).then(() => this.composer.input.focus()), className);
    const queued = queue.map(
      ({ admission_id, text }) => el(
        "div",
        { className: "queued" },
        el("span", {}, `Queued: ${visible(text.slice(0, 500))}`),
        act("Take back", () => this.session.call("prompt.cancel", { admission_id }))
      )
    );
    const crash = lost && el(
      "div",
      { className: "card", role: "alert" },
      el("h2", {}, "The host crashed during this turn"),
      el("pre", {}, visible(lost.text.slice(0, 500))),
      el("p", {}, "It may have run in part, and is not run again."),
      el(
        "div",
        { className: "actions" },
        act("Go on from there", () => this.#send(GO_ON), "primary"),
        act("Leave it", () => this.session.dismissLost())
      )
    );
    fill(this.#waiting, [crash, ...queued]);
  }
};
function activityOf({ connection, error, requests, generating, running, info }) {
  if (connection === "closed") return `This session is closed: ${error ?? "open another"}.`;
  if (connection === "reconnecting") return `Reconnecting: ${error}. If the host has stopped, run \`sidecar web\` again.`;
  if (requests.length) return `Waiting for you: ${count(requests.length, "request")}. Shift+Tab goes there.`;
  if (generating) return `Writing a call of ${visible(generating)}\u2026`;
  if (running) return "Working\u2026 Esc stops it.";
  if (info.needs_key) return "This session waits for its key. Open it in the client that started it.";
  return info.model ? "" : "No model is connected: run `sidecar setup`. Lines that start with ! still run.";
}

// src/sessions.ts
var PAGE = 50;
var MAX_HITS = 200;
var Sessions = class {
  failure = new Failure();
  folder = el("input", { spellcheck: false, autocomplete: "off" });
  search = el("input", { type: "search", ariaLabel: "Search sessions", placeholder: "Search sessions" });
  node;
  current;
  #client;
  #actions;
  #list = el("ul");
  #pages = 1;
  #more = button("Show more", () => this.#load(this.#pages + 1));
  #loads = 0;
  constructor(client, actions) {
    this.#client = client;
    this.#actions = actions;
    const onsubmit = (event) => {
      event.preventDefault();
      void this.failure.during(() => actions.create(this.folder.value.trim()));
    };
    const form = el("form", { onsubmit }, el("label", {}, "Folder", this.folder), el("button", {}, "New session"));
    this.search.oninput = () => this.#load(1);
    this.#more.hidden = true;
    const rows = el("div", { className: "rows" }, this.#list, this.#more);
    this.node = el("nav", { ariaLabel: "Sessions" }, form, this.failure.node, this.search, rows);
  }
  refresh() {
    if (this.#client.getState().connection === "connected") void this.#load(this.#pages);
  }
  async #load(pages) {
    const load = ++this.#loads;
    const query = this.search.value.trim();
    this.#pages = pages;
    try {
      const { sessions, next_cursor } = query ? await this.#find(query) : await this.#latest(pages);
      if (load !== this.#loads) return;
      const focused = this.#list.querySelector(":focus")?.value;
      const rows = sessions.filter((row) => query || row.message_count > 0 || row.title || row.id === this.current);
      fill(
        this.#list,
        rows.length ? rows.map((row) => this.#row(row)) : [el("li", { className: "muted" }, "No session matches.")]
      );
      this.#more.hidden = !next_cursor;
      for (const node of this.#list.querySelectorAll("button")) if (node.value === focused) node.focus();
    } catch (error) {
      await this.failure.during(() => Promise.reject(error));
    }
  }
  #find(query) {
    return this.#client.call("session.search", { query, limit: MAX_HITS });
  }
  async #latest(pages) {
    let all = await this.#client.call("session.list", { limit: PAGE });
    for (let page = 1; page < pages && all.next_cursor; page++) {
      const next = await this.#client.call("session.list", { limit: PAGE, cursor: all.next_cursor });
      all = { ...next, sessions: all.sessions.concat(next.sessions) };
    }
    return all;
  }
  #row(row) {
    const facts = [row.running && "working", row.cwd.split(/[/\\]/).at(-1), when(new Date(row.started_at * 1e3))];
    const onclick = () => this.failure.during(() => this.#actions.open(row.id));
    const node = el(
      "button",
      { type: "button", value: row.id, onclick, ariaCurrent: String(row.id === this.current) },
      el("span", {}, visible(row.title) || "New session"),
      row.snippet && el("small", { className: "snippet" }, visible(row.snippet)),
      el("small", {}, visible(facts.filter(Boolean).join(" \xB7 ")))
    );
    return el("li", {}, node);
  }
};

// src/app.ts
var App = class {
  #client;
  #sessions;
  #chat;
  #main = el("main");
  #menu = button("Sessions", () => this.#showList(true), "list-toggle");
  #switches = 0;
  constructor(client) {
    this.#client = client;
    this.#sessions = new Sessions(client, { open: (id) => this.#open(id), create: (folder) => this.#create(folder) });
    this.#sessions.folder.value = sessionStorage.getItem("folder") ?? "";
    const shade = el("div", { className: "shade", onclick: () => this.#showList(false) });
    document.body.replaceChildren(this.#sessions.node, shade, this.#main);
    this.#sessions.node.onkeydown = ({ key }) => key === "Escape" ? this.#showList(false) : void 0;
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keydown", (event) => this.#offerToVoice(event), { capture: true });
    for (const type of ["keyup", "blur"]) addEventListener(type, () => this.#chat?.talk.keyUp());
    addEventListener("focus", () => this.#sessions.refresh());
    addEventListener("pagehide", () => this.#keepDraft());
    client.subscribe(() => this.#sessions.refresh());
  }
  /** Returns to the tab's session, or starts one. */
  async start() {
    const id = sessionStorage.getItem("session");
    const create = () => this.#create(this.#sessions.folder.value);
    await this.#sessions.failure.during(() => id ? this.#open(id).catch(create) : create());
    if (this.#chat) return;
    this.#showList(true);
    this.#sessions.refresh();
  }
  #press(event) {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    this.#showList(true);
  }
  #offerToVoice(event) {
    if (!this.#chat?.talk.keyDown(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }
  #showList(shown) {
    document.body.classList.toggle("listing", shown || !this.#chat);
    (shown ? this.#sessions.search : this.#chat?.composer.input)?.focus();
  }
  #open(session_id) {
    return this.#switchTo(this.#client.resumeSession({ session_id }));
  }
  async #create(folder) {
    await this.#switchTo(this.#client.createSession({ source: "gui", checkpoints: true, cwd: folder || void 0 }));
    this.#sessions.folder.value = folder || (this.#chat?.session.getState().info.cwd ?? "");
    sessionStorage.setItem("folder", this.#sessions.folder.value);
  }
  #keepDraft() {
    if (!this.#chat) return;
    const [key, draft] = [`draft ${this.#chat.session.id}`, this.#chat.composer.input.value];
    if (draft) sessionStorage.setItem(key, draft);
    else sessionStorage.removeItem(key);
  }
  async #switchTo(opening) {
    const attempt = ++this.#switches;
    const session = await opening;
    if (attempt !== this.#switches) return;
    if (session !== this.#chat?.session) {
      this.#keepDraft();
      this.#chat?.session.close();
      this.#chat = new Chat(this.#client, session, this.#menu);
      this.#chat.composer.input.value = sessionStorage.getItem(`draft ${session.id}`) ?? "";
      this.#main.replaceWith(this.#chat.node);
      this.#main = this.#chat.node;
      sessionStorage.setItem("session", session.id);
      for (const type of ["session.title", "session.updated", "message.start", "message.complete"]) {
        session.on(type, () => this.#sessions.refresh());
      }
    }
    this.#sessions.current = session.id;
    this.#sessions.refresh();
    this.#showList(false);
  }
};

// src/main.ts
async function start() {
  const client = await connect({ url: location.origin, token: await signIn() });
  await new App(client).start();
}
function explain(error) {
  const stale = error instanceof SidecarError && error.reason === "unauthorized";
  const text = el("p", { role: "alert" }, inline(stale ? STALE_TOKEN : reasonOf(error)));
  document.body.replaceChildren(el("main", { className: "locked" }, el("h1", {}, "This page is not connected"), text));
}
addEventListener("hashchange", () => location.reload());
start().catch(explain);
