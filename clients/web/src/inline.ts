import { type Child, el } from "./dom.js";

// Every span is bounded, so that unmatched marks cost linear time.
const SPAN = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<!`)(?<ticks>`{1,3})(?<code>[^`].{0,2000}?)\k<ticks>(?!`)/,
    /!?\[(?<label>[^[\]\n]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"\n]{0,200}")?\)/,
    /(?<bare>https?:\/\/[^\s<>`]{0,2000}[\w/=#])/,
    /\*\*(?<strong>\S.{0,1000}?)(?<!\s)\*\*(?!\*)/,
    /~~(?<struck>\S.{0,1000}?)~~/,
    /(?<![\w*])\*(?<starred>[^\s*][^*\n]{0,1000})(?<!\s)\*/,
    /(?<!\w)_(?<underscored>[^\s_][^_\n]{0,1000})(?<!\s)_(?!\w)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const MAX_DEPTH = 4;

/** Markdown's spans. HTML stays text, and an image is only a link to it. */
export function inline(text: string, depth = 0): DocumentFragment {
  const nodes = new DocumentFragment();
  let end = 0;
  for (const match of depth < MAX_DEPTH ? text.matchAll(SPAN) : []) {
    nodes.append(text.slice(end, match.index), span(match.groups ?? {}, depth + 1) || match[0]);
    end = match.index + match[0].length;
  }
  nodes.append(text.slice(end));
  return nodes;
}

function span(found: Record<string, string | undefined>, depth: number): Child {
  const { escaped, code, label, target, bare, strong, struck, starred, underscored } = found;
  if (code) return el("code", {}, code);
  if (target) return link(target, inline(label || target, depth));
  if (bare) return link(bare, bare);
  if (strong) return el("strong", {}, inline(strong, depth));
  if (struck) return el("del", {}, inline(struck, depth));
  return escaped ?? el("em", {}, inline(starred ?? underscored ?? "", depth));
}

function link(href: string, label: Child): Child {
  return /^(https?:\/\/|mailto:)/i.test(href) && el("a", { href, title: href, target: "_blank", rel: "noreferrer" }, label);
}
