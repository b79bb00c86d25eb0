import { el } from "./dom.js";
import { visible } from "./text.js";

/** A unified diff, with one node for each run of like lines. */
export function diffView(diff: string): HTMLElement {
  const node = el("pre", { className: "diff" });
  const lines = visible(diff).replace(/\n$/, "").split("\n");
  let run: HTMLElement | undefined;
  lines.forEach((line, at) => {
    const className = kindOf(line, lines[at - 1], lines[at + 1]);
    if (run?.className !== className) run = node.appendChild(el("span", { className }));
    run.append(`${line}\n`);
  });
  node.normalize();
  return node;
}

function kindOf(line: string, before = "", after = ""): string {
  // A removed "-- comment" also starts with three dashes, so a file's header is known by its pair.
  const header = (line.startsWith("--- ") && after.startsWith("+++ ")) || (line.startsWith("+++ ") && before.startsWith("--- "));
  if (header || line.startsWith("diff ")) return "file";
  return { "+": "added", "-": "removed", "@": "hunk" }[line.charAt(0)] ?? "same";
}
