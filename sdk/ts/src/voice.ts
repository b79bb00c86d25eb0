import { SidecarError } from "./errors.js";
import type { HostEvent } from "./protocol.js";
import type { Session } from "./session.js";
import type { OwnRecording } from "./state.js";
import { Listeners } from "./store.js";
import type { Recording } from "./wire.js";

/** Opens a microphone of the app's own, and resolves once sound flows. It must let go of the device when `signal` aborts. */
export type Microphone = (maxSeconds: number, signal: AbortSignal) => Promise<Capture>;

export interface Capture {
  /** Ends the capture, and gives it as a WAV file in base64. */
  finish(): Promise<string>;
}

/** One recording, from the wish for it until the host has its sound. */
interface Take {
  abort: AbortController;
  /** The host's answer to the start, once that has been sent. */
  answer?: Promise<Recording>;
  /** The host has reported that it listens. Earlier events are about something else, such as the speech that this take cut short. */
  announced?: boolean;
  capture?: Capture;
  limit?: ReturnType<typeof setTimeout>;
}

/** A session's push-to-talk and speech. Its state is in the session's `voice`, `recording` and `info.voice`. */
export class Voice {
  #session: Session;
  #show: (recording: OwnRecording | undefined) => void;
  #take?: Take;
  /** A start waits for the last cancel, which could otherwise hit it. */
  #cancelled = Promise.resolve();
  #failures = new Listeners<SidecarError>();

  /** @internal */
  constructor(session: Session, show: (recording: OwnRecording | undefined) => void) {
    this.#session = session;
    this.#show = show;
  }

  /** Hears what fails outside a call: recognition, speech, or a recording whose connection broke. */
  onFailure(listener: (error: SidecarError) => void): () => void {
    return this.#failures.add(listener);
  }

  /** The push-to-talk key of the user's settings, such as ctrl+b. */
  async recordKey(): Promise<string> {
    const { config } = await this.#session.call("config.get", { key: "full" });
    return String(config?.voice?.record_key ?? "").toLowerCase();
  }

  /** Records from the host's microphone, or from the one given. The text comes as the event voice.transcript. */
  async start(microphone?: Microphone): Promise<void> {
    if (this.#take) return;
    const take: Take = { abort: new AbortController() };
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
        take.limit = setTimeout(() => this.stop().catch((error) => this.#failures.emit(error)), max_seconds * 1000);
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
  async stop(): Promise<void> {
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
  async cancel(): Promise<void> {
    if (this.#take) return this.#abandon(this.#take);
    await this.#session.call("voice.record", { action: "cancel" });
  }

  /** Transcribes the recording that was kept after a failure. */
  async retry(): Promise<void> {
    const { status, reason } = await this.#session.call("voice.record", { action: "retry" });
    if (status === "busy") throw new SidecarError("busy", `Not retried: ${reason}`);
  }

  /** Stops the speech, for the rest of the turn too. The turn goes on. */
  async hush(): Promise<void> {
    await this.#session.call("voice.hush", {});
  }

  /** @internal */
  hear({ type, payload }: HostEvent): void {
    const take = this.#take;
    if (type === "voice.error") this.#failures.emit(new SidecarError(payload.reason, payload.text));
    else if (take?.answer && type === "voice.status" && payload.state === "listening") take.announced = true;
    else if (take?.announced && (type === "voice.status" || type === "voice.interrupted")) this.#end(take);
  }

  /** @internal The host drops the recording of a client that has gone. */
  leave(cause?: string): void {
    if (!this.#take) return;
    this.#end(this.#take);
    if (cause) this.#failures.emit(new SidecarError("disconnected", `The recording was dropped: ${cause}`));
  }

  #abandon(take: Take): Promise<void> {
    this.#end(take);
    const cancel = async () => {
      // After a refusal, a cancel would hit another client's recording, or the one that was kept.
      if ((await take.answer)?.status === "recording") await this.#session.call("voice.record", { action: "cancel" });
    };
    // If it fails, the host never recorded, or it has lost this client and stops by itself.
    this.#cancelled = this.#cancelled.then(cancel).catch(() => {});
    return this.#cancelled;
  }

  #end(take: Take): void {
    clearTimeout(take.limit);
    take.abort.abort();
    if (this.#take !== take) return;
    this.#take = undefined;
    this.#show(undefined);
  }
}

/** A transcript as it goes between two parts of a prompt: one line, without control characters, and set off by spaces. */
export function dictation(text: string, before: string, after: string): string {
  const words = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  return words && `${/\S/.test(before.slice(-1)) ? " " : ""}${words}${/^[^\s.,;:!?)]/.test(after) ? " " : ""}`;
}
