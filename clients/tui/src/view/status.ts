import type { SessionState } from "@sidecar/sdk";
import type { Chat } from "../chat/chat.js";
import { oneLine } from "../text/inert.js";
import { clip, flow, hang, shortPath } from "../text/layout.js";
import { cyan, dim, green, type Paint, red, yellow } from "../text/style.js";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPIN_MS = 125;
const VOICE_MODES = { off: "", voice_only: "voice on", all: "voice on, replies spoken" };

/** Takes a second line rather than leave anything out. */
export function statusLines(state: SessionState | undefined, step: string, width: number): string[] {
  if (!state) return [yellow(` ${step}…`)];
  const { info, usage, connection, error } = state;
  const folder = oneLine(shortPath(info.cwd));
  const sandbox = oneLine(info.sandbox).split(/[ :,]/)[0] || "none";
  const context = !usage?.context_used
    ? "–"
    : usage.context_max
      ? `${usage.context_percent ?? 0}%`
      : `${usage.context_used} tokens`;
  const parts: [string, Paint][] = [
    [clip(oneLine(info.model) || "no model", 30), dim],
    [folder.length > 30 ? `…${[...folder].slice(-29).join("")}` : folder, dim],
    [`context ${context}`, (usage?.context_percent ?? 0) >= 70 ? yellow : dim],
    [`mode ${info.approval_mode}`, info.approval_mode === "yolo" ? red : cyan],
    [VOICE_MODES[info.voice], cyan],
    [`sandbox ${sandbox}`, sandbox === "none" ? yellow : dim],
    [connection, connection === "connected" ? green : red],
  ];
  if (error) parts.push([oneLine(error), red]);
  const painted = parts.filter(([text]) => text).map(([text, paint]) => paint(clip(text, width - 1)));
  return hang(" ", flow(painted, dim(" · "), width - 1));
}

/** What the microphone or the speaker is doing, and which key ends it. */
export function voiceLines({ recording, voice, running, connection }: SessionState, key: string, width: number): string[] {
  const line = (paint: Paint, what: string, ...keys: string[]) => flow([paint(what), ...keys.map(dim)], dim(" · "), width);
  if (connection !== "connected") return [];
  if (recording?.phase === "starting") return line(yellow, "○ Opening the microphone", "Esc cancels");
  if (recording?.phase === "listening") {
    return line(red, `● Recording ${Math.floor((Date.now() - recording.since) / 1000)}s`, `${key} stops`, "Esc cancels");
  }
  if (recording || voice.state === "transcribing") return line(cyan, "◌ Transcribing", "Esc cancels");
  if (voice.state === "listening") return line(red, "● Another client is recording");
  if (voice.speaking) return line(cyan, "♪ Speaking", running ? "Esc interrupts" : "Esc stops it");
  return voice.kept ? line(yellow, "The recording is kept", "/voice retry transcribes it") : [];
}

/** What the turn is doing, and what waits behind it. */
export function activityLines(chat: Chat, state: SessionState, width: number): string[] {
  const few = (label: string, texts: string[]) => [
    ...texts.slice(0, 3).map((text) => dim(clip(`  ${label}: ${oneLine(text)}`, width))),
    ...(texts.length > 3 ? [dim(`  and ${texts.length - 3} more`)] : []),
  ];
  const queued = state.queue.map(({ text }) => text);
  const lines = [
    ...few("subagent", [...chat.subagents.values()]),
    ...few("steering", chat.steering),
    ...few("queued", state.running ? queued : []),
  ];
  if (!state.running || state.requests.length || state.connection !== "connected") return lines;
  const elapsed = Date.now() - chat.turnStart;
  const doing = state.generating ? `Writing a call of ${oneLine(state.generating)}` : "Working";
  const spinner = cyan(SPINNER[Math.floor(elapsed / SPIN_MS) % SPINNER.length] ?? "");
  return [`${spinner} ${dim(clip(`${doing} · ${Math.floor(elapsed / 1000)}s · Esc interrupts`, width - 2))}`, ...lines];
}
