import type { wire } from "@sidecar/sdk";
import { spelled } from "../text/inert.js";
import { diffLines, fold, hang, shortPath, wrap } from "../text/layout.js";
import { bold, dim, yellow } from "../text/style.js";

/** Everything that a request says, unabridged. */
export function cardLines(card: wire.Prompt, width: number): string[] {
  const field = (label: string, text?: string) => (text ? hang(dim(label.padEnd(7)), wrap(spelled(text), width - 7)) : []);
  const from = field("from", card.subagent_id && `subagent ${card.subagent_id}`);
  if (card.kind === "clarify") return [...wrap(spelled(card.question ?? ""), width).map(bold), ...from];
  // A terminal's command and a file's diff say it all. Another tool's meaning may lie in any argument.
  const args = card.tool === "terminal" || card.diff ? "" : JSON.stringify(card.args);
  return [
    ...wrap(spelled(`Needs your consent: ${card.description}`), width).map((line) => yellow(bold(line))),
    ...hang("  ", fold(spelled(card.command), width - 2), bold),
    ...field("in", shortPath(card.cwd)),
    ...from,
    ...field("tool", args && (card.command.includes(args) ? card.tool : `${card.tool} ${args}`)),
    ...card.effects.flatMap((effect, at) => field(at ? "" : "does", effect.text)),
    ...field("undo", card.undo),
    ...(card.covers ?? []).flatMap((cover, at) => field(at ? "" : "grant", cover)),
    ...(card.diff ? diffLines(spelled(card.diff.replaceAll("\r\n", "\n")).trimEnd().split("\n"), width) : []),
  ];
}
