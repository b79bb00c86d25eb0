import { dictation, type Session, type SessionState } from "@sidecar/sdk/browser";
import type { Composer } from "./composer.js";
import { button, el } from "./dom.js";
import { openMicrophone } from "./microphone.js";
import { visible } from "./text.js";

/** A press that is shorter than this leaves the recording on. */
const HOLD_MS = 400;

/** Push-to-talk and spoken replies: the microphone's button, and the row that says what voice is doing. */
export class Talk {
  readonly button = el("button", { type: "button", className: "talk", ariaLabel: "Microphone: talk" }, "Talk");
  #status = el("span", { role: "status", ariaLive: "polite" });
  /** Outside the live region, which would read out every second. */
  #clock = el("span", { className: "clock" });
  #cancel = button("Discard", () => this.#act(() => this.#session.voice.cancel()));
  #retry = button("Retry", () => this.#act(() => this.#session.voice.retry()));
  #hush = button("Stop speaking", () => this.#act(() => this.#session.voice.hush()));
  #speak = el("input", { type: "checkbox", role: "switch" });
  readonly node = el(
    "div",
    { className: "voice" },
    el("p", {}, this.#status, this.#clock),
    this.#retry,
    this.#cancel,
    this.#hush,
    el("label", {}, this.#speak, "Speak replies"),
  );

  #session: Session;
  #composer: Composer;
  #key = "";
  /** What began the recording and is still down. */
  #held?: { by: "key" | "pointer"; since: number };
  #tick?: ReturnType<typeof setTimeout>;

  constructor(session: Session, composer: Composer) {
    this.#session = session;
    this.#composer = composer;
    this.button.onpointerdown = (event) => {
      if (event.button) return;
      this.button.setPointerCapture(event.pointerId);
      this.#press("pointer");
    };
    this.button.onlostpointercapture = () => this.#release("pointer");
    this.button.onmousedown = (event) => event.preventDefault(); // keeps the focus in the prompt
    this.button.oncontextmenu = (event) => event.preventDefault(); // a long touch
    // Without a pointer: Space, Enter or a screen reader.
    this.button.onclick = ({ detail }) => detail || this.#toggle();
    this.#speak.onchange = () => this.#act(() => session.call("voice.toggle", { action: "tts" })).then(() => this.show());
    session.on("voice.transcript", ({ payload }) => this.#insert(payload.text));
    session.voice.onFailure(({ message }) => composer.failure.show(visible(message)));
    session.voice.recordKey().then(
      (key) => {
        this.#key = key;
        this.show();
      },
      () => {}, // The page shows a disconnect.
    );
  }

  /** Says whether the key was for voice. */
  keyDown(event: KeyboardEvent): boolean {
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
  keyUp(): void {
    this.#release("key");
  }

  show(): void {
    const state = this.#session.getState();
    const { info, recording, voice } = state;
    const listening = recording?.phase === "listening";
    const focused = this.node.contains(document.activeElement) ? document.activeElement : undefined;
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
    this.#clock.textContent = listening ? ` ${Math.floor(elapsed / 1000)} s` : "";
    clearTimeout(this.#tick);
    if (listening) this.#tick = setTimeout(() => this.show(), 1000 - (elapsed % 1000));
  }

  #isRecordKey({ key, code, ctrlKey, altKey, metaKey, shiftKey }: KeyboardEvent): boolean {
    if (ctrlKey === altKey || metaKey || shiftKey) return false;
    // With Alt on a Mac, or in another script, only the key's place tells the letter.
    const letter = /^[a-z]$/i.test(key) ? key : code.replace(/^Key/, "");
    return `${ctrlKey ? "ctrl" : "alt"}+${letter.toLowerCase()}` === this.#key;
  }

  #press(by: "key" | "pointer"): void {
    this.#held = this.#session.getState().recording ? undefined : { by, since: performance.now() };
    this.#toggle();
  }

  #release(by: "key" | "pointer"): void {
    if (this.#held?.by !== by) return;
    const long = performance.now() - this.#held.since >= HOLD_MS;
    this.#held = undefined;
    // Not through #act, which would wipe the reason why the recording never began.
    if (long && this.#session.getState().recording) this.#toggle();
  }

  #toggle(): void {
    const { voice } = this.#session;
    const { info, recording } = this.#session.getState();
    void this.#act(async () => {
      if (recording) return voice.stop();
      if (info.voice === "off") await this.#session.call("voice.toggle", { action: "on" });
      await voice.start(openMicrophone);
    });
  }

  /** The focus follows, so that the Enter that is meant to send these words cannot press a card's button. */
  #insert(text: string): void {
    const { input } = this.#composer;
    const at = input.selectionEnd;
    input.setRangeText(dictation(text, input.value.slice(0, at), input.value.slice(at)), at, at, "end");
    input.focus();
  }

  #act(action: () => unknown): Promise<void> {
    return this.#composer.failure.during(action);
  }
}

function statusOf({ recording, voice, info }: SessionState, key: string): string {
  if (recording?.phase === "starting") return "Opening the microphone…";
  if (recording?.phase === "listening") return "Recording";
  if (recording || voice.state === "transcribing") return "Transcribing…";
  if (voice.state === "listening") return "Another client is recording.";
  if (voice.speaking) return "Speaking…";
  if (voice.kept) return "Recording kept.";
  return info.voice === "off" ? "" : `Hold or tap Talk${key && ` or ${key}`}.`;
}
