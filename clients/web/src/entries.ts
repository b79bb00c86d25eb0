import type { AssistantEntry, CallEntry, Entry } from "@sidecar/sdk/browser";
import { diffView } from "./diff.js";
import { type Child, disclosure, el } from "./dom.js";
import { Markdown } from "./markdown.js";
import { output, visible } from "./text.js";

/** A running call shows the end of its output. The whole result follows when it ends. */
const LIVE_OUTPUT = 8000;
const SHORT_OUTPUT_LINES = 12;

/** An entry that is still changing. */
export interface LiveView {
  node: HTMLElement;
  show(entry: AssistantEntry | CallEntry): void;
}

export function entryView(entry: Entry): HTMLElement {
  switch (entry.kind) {
    case "user":
      return entry.via === "host"
        ? noticeView(entry.text)
        : el("article", { className: "user", ariaLabel: "You" }, visible(entry.text));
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

function noticeView(text: string, level = ""): HTMLElement {
  return el("p", { className: `notice ${level}` }, visible(text));
}

export function liveView(entry: AssistantEntry | CallEntry): LiveView {
  return entry.kind === "call" ? liveCall(entry) : liveReply();
}

function liveReply(): LiveView {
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
    },
  };
}

function liveCall(call: CallEntry): LiveView {
  const tail = el("pre");
  const body = () => [el("div", { className: "tail" }, tail)];
  return {
    node: callFrame(call, disclosure(callLine(call, "running", "running"), body, true)),
    show(entry) {
      if (entry.kind === "call") tail.textContent = output(entry.output.slice(-LIVE_OUTPUT));
    },
  };
}

function callView(call: CallEntry): HTMLElement {
  const result = fieldsOf(call.result);
  const diff = call.diff ?? textOf(result.diff);
  const printed = textOf(result.output);
  const [label, tone] = outcomeOf(call);
  const written = call.name === "write_file" && tone === "good" ? textOf(fieldsOf(call.args).content) : undefined;
  const ran = printed === undefined ? undefined : [printed, textOf(result.error)].filter(Boolean).join("\n");
  const text = output(ran ?? written ?? textOf(result.content) ?? pretty(call.result));
  const short = (printed || written) && text.split("\n", SHORT_OUTPUT_LINES + 1).length <= SHORT_OUTPUT_LINES;
  const body = () => [
    diff ? diffView(diff) : text && el("pre", {}, text),
    disclosure(["Arguments"], () => [el("pre", {}, visible(pretty(call.args)))]),
  ];
  return callFrame(call, disclosure(callLine(call, label, tone), body, Boolean(diff || short || tone === "bad")));
}

function callFrame(call: CallEntry, content: Child): HTMLElement {
  return el("article", { className: call.parentId ? "call nested" : "call", ariaLabel: `Call of ${call.name}` }, content);
}

function callLine(call: CallEntry, outcome: string, tone: string): Child[] {
  const args = fieldsOf(call.args);
  const context = call.context.replace(`${call.name} `, "");
  const subject =
    textOf(args.command) ??
    textOf(args.pattern) ??
    textOf(args.path) ??
    (context || Object.values(args).find((value) => typeof value === "string"));
  return [
    el("b", {}, visible(call.name)),
    el("code", {}, visible(subject?.slice(0, 500) ?? "")),
    el("span", { className: `outcome ${tone}` }, outcome),
  ];
}

function outcomeOf(call: CallEntry): [label: string, tone: "good" | "bad" | "plain"] {
  const { status, reason, exit_code: code, error } = fieldsOf(call.result);
  if (status === "blocked") return [textOf(reason) ?? "blocked", reason === "denied" ? "plain" : "bad"];
  if (typeof code === "number" && code !== 0) return [`exit ${code}`, "bad"];
  if (call.isError ?? error) return ["failed", "bad"];
  return [call.seconds && call.seconds >= 1 ? `done in ${call.seconds.toFixed(1)} s` : "done", "good"];
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value ? (value as Record<string, unknown>) : {};
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function pretty(value: unknown): string {
  return textOf(value) ?? JSON.stringify(value, null, 2) ?? "";
}
