// biome-ignore-all lint/suspicious/noControlCharactersInRegex: finding them is this file's job

const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-~]|[78=>c])/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Removes all that a terminal would act on. Line breaks stay, and tabs become spaces. */
export function inert(text: string): string {
  return text.replace(SEQUENCE, "").replace(CONTROL, "").replaceAll("\t", "    ");
}

/** For cards and the prompt, where nothing may be hidden. */
export function spelled(text: string): string {
  return text.replace(CONTROL, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`).replaceAll("\t", "    ");
}

export function oneLine(text: string): string {
  return inert(text.slice(0, 1000)).replace(/\s+/g, " ").trim();
}

/** A command's output as inert lines. Of a progress bar, the last state remains. */
export function outputLines(text: string): string[] {
  const trimmed = text.trimEnd();
  return trimmed ? trimmed.split("\n").map((line) => inert(line.split("\r").findLast(Boolean) ?? "")) : [];
}
