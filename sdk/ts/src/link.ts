import { messageOf, SidecarError } from "./errors.js";
import type { Endpoint, HostEvent, Method, Params, Result } from "./protocol.js";
import { type InvokeParams, type InvokeResult, MAX_REQUEST_BYTES, PATH, SUBPROTOCOL, TICKET_PREFIX } from "./wire.js";

/** What the browser's WebSocket and the ws package have in common. */
export interface Socket {
  send(text: string): void;
  close(): void;
  terminate?(): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number }) => void): void;
  addEventListener(type: "error", listener: () => void): void;
}

export type Dial = (url: string, protocols: string[]) => Socket;

export interface LinkHandlers {
  event(event: HostEvent): void;
  invoke(params: InvokeParams, signal: AbortSignal): Promise<InvokeResult>;
}

interface Frame {
  id?: number | string | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: { reason: string; detail?: string; field?: string } };
}

const UNKNOWN_METHOD = -32601;
const TOOL_FAILED = -32000;

/** JSON-RPC over one socket, from its opening to its end. */
export class Link {
  /** Settles when the host has greeted or refused. */
  readonly ready: Promise<void>;
  readonly ended: Promise<SidecarError>;

  #socket: Socket;
  #handlers: LinkHandlers;
  #lastId = 0;
  #replies = new Map<number, { accept(result: unknown): void; reject(error: unknown): void }>();
  #invocations = new Map<string, AbortController>();
  #heartbeat: ReturnType<typeof setInterval>;
  #silentBeats = 0;
  #cause?: SidecarError;
  #greet?: () => void;
  #announceEnd?: (cause: SidecarError) => void;

  constructor(dial: Dial, endpoint: Endpoint, heartbeatMs: number, handlers: LinkHandlers) {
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
    this.#socket.addEventListener("error", () => {}); // a close follows, and only that has the code
    // Beats are counted, not timed, so that a laptop's sleep or a blocked event loop is no silence.
    this.#heartbeat = setInterval(() => {
      if (++this.#silentBeats > 2) this.end(new SidecarError("disconnected", `the host at ${url.host} does not answer`));
      else if (!this.#greet) this.call("gateway.ping", {}).catch(() => {});
    }, heartbeatMs);
  }

  /** `accept` runs before any later frame is handled, which a promise's continuation does not. */
  call<M extends Method, T = Result<M>>(method: M, params: Params<M>, accept?: (result: Result<M>) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#cause) throw this.#cause;
      const id = ++this.#lastId;
      this.#send({ id, method, params });
      this.#replies.set(id, { accept: (result) => resolve(accept ? accept(result as Result<M>) : (result as T)), reject });
    });
  }

  end(cause: SidecarError): void {
    if (this.#cause) return;
    this.#cause = cause;
    clearInterval(this.#heartbeat);
    // A closing handshake with a host that hangs would keep a Node process alive.
    if (this.#socket.terminate) this.#socket.terminate();
    else this.#socket.close();
    this.#announceEnd?.(cause);
    for (const reply of this.#replies.values()) reply.reject(cause);
    for (const invocation of this.#invocations.values()) invocation.abort(cause);
    this.#replies.clear();
  }

  #send(frame: object): void {
    const text = JSON.stringify({ jsonrpc: "2.0", ...frame });
    // The host's own refusal could not say which request it means.
    if (text.length * 3 > MAX_REQUEST_BYTES && new TextEncoder().encode(text).length > MAX_REQUEST_BYTES) {
      throw new SidecarError("frame_too_large", `the message is larger than ${MAX_REQUEST_BYTES >> 20} MiB; send less`);
    }
    if (!this.#cause) this.#socket.send(text);
  }

  #receive(text: string): void {
    if (this.#cause) return;
    this.#silentBeats = 0;
    const frame = parseFrame(text);
    if (!frame) this.end(new SidecarError("disconnected", "the server does not speak sidecar's protocol; check the URL"));
    else if (frame.method === "event") this.#event(frame.params as HostEvent);
    else if (typeof frame.id === "string") void this.#serve(frame.id, frame);
    else if (typeof frame.id === "number") this.#settle(frame.id, frame);
  }

  #event(event: HostEvent): void {
    if (event.type === "gateway.ready") {
      this.#greet?.();
      this.#greet = undefined;
    } else if (event.type === "request.cancel") {
      const { id, reason } = event.payload;
      this.#invocations.get(id)?.abort(new SidecarError(reason, `the host no longer waits for this call (${reason})`));
    }
    this.#handlers.event(event);
  }

  #settle(id: number, { result, error }: Frame): void {
    const reply = this.#replies.get(id);
    this.#replies.delete(id);
    try {
      if (error) throw new SidecarError(error.data?.reason ?? "internal", error.data?.detail ?? error.message, error.data?.field);
      reply?.accept(result);
    } catch (cause) {
      reply?.reject(cause);
    }
  }

  async #serve(id: string, { method, params }: Frame): Promise<void> {
    if (method !== "tool.invoke") return this.#send({ id, error: { code: UNKNOWN_METHOD, message: "unknown_method" } });
    const invocation = new AbortController();
    this.#invocations.set(id, invocation);
    try {
      const result = await this.#handlers.invoke(params as InvokeParams, invocation.signal);
      if (!invocation.signal.aborted) this.#send({ id, result });
    } catch (error) {
      const message = messageOf(error).slice(0, 1 << 16) || "the tool failed";
      if (!invocation.signal.aborted) this.#send({ id, error: { code: TOOL_FAILED, message } });
    } finally {
      this.#invocations.delete(id);
    }
  }
}

function parseFrame(text: string): Frame | undefined {
  try {
    const frame = JSON.parse(text);
    return frame.jsonrpc === "2.0" ? frame : undefined;
  } catch {
    return undefined;
  }
}

function socketUrl(endpoint: Endpoint): URL {
  if (!/^(http|ws)s?:\/\/[^/]/.test(endpoint?.url)) {
    throw new SidecarError("invalid_params", "url: must be the host's, such as http://127.0.0.1:41234", "url");
  }
  const url = new URL(PATH, endpoint.url.replace(/^http/, "ws"));
  if ("token" in endpoint) url.searchParams.set("token", endpoint.token);
  return url;
}

function closeCause(code: number, host: string): SidecarError {
  if (code === 4401) return new SidecarError("unauthorized", `the host at ${host} refused the token; each start makes a new one`);
  if (code === 4403)
    return new SidecarError("forbidden", `the host at ${host} refused this origin; add it to server.allowed_origins`);
  return new SidecarError("disconnected", `no connection to the host at ${host}`);
}
