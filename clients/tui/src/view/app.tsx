import { Box, Text } from "ink";
import { memo } from "react";
import type { Chat } from "../chat/chat.js";
import { clip, hang, tail } from "../text/layout.js";
import { colorful, cyan, dim, inverse } from "../text/style.js";
import { activityLines, statusLines, voiceLines } from "./status.js";

const FRAME = 4;

/** The part of the screen that is redrawn, from top to bottom. */
export interface Layout {
  width: number;
  live: string[];
  panel: string[];
  panelFocused: boolean;
  prompt: string[];
  footer: string[];
}

/** It always fits the terminal: Ink would otherwise wipe the scrollback at every frame. */
export function layOut(chat: Chat): Layout {
  const { width, height } = chat.terminal;
  const { open, dialog } = chat;
  const state = open?.session.getState();
  const panelFocused = Boolean(dialog || open?.requests.focused);
  let room = height - 2;
  const take = (lines: string[]) => {
    const taken = tail(lines, room);
    room -= taken.length;
    return taken;
  };
  const framed = promptLines(chat, width, Math.max(1, Math.floor(height / 3) - 2), !panelFocused);
  // A panel needs the rows more than the prompt needs its rules.
  const prompt = take(dialog || open?.requests.card ? framed.slice(1, -1) : framed);
  const offers = panelFocused ? [] : chat.completion.lines(width, Math.min(8, height >> 2));
  const footer = take([...offers, ...statusLines(state, chat.step, width)]);
  // Taken before a card, so that an open microphone is never out of sight.
  const voice = take(state && open ? voiceLines(state, open.talk.label, width) : []);
  room -= 2;
  const panel = take((dialog ?? open?.requests)?.lines(width - FRAME, room) ?? []);
  if (!panel.length) room += 2;
  const activity = take(state ? activityLines(chat, state, width) : []);
  const live = state && open ? open.transcript.live(state, width, room) : [];
  return { width, live: [...live, "", ...activity, ...voice], panel, panelFocused, prompt, footer };
}

export function heightOf({ live, panel, prompt, footer }: Layout): number {
  return live.length + (panel.length && panel.length + 2) + prompt.length + footer.length;
}

function promptLines(chat: Chat, width: number, height: number, focused: boolean): string[] {
  const rows = chat.editor.text
    ? chat.editor.rows(width - 2, height, focused)
    : [(focused ? inverse(" ") : " ") + dim(clip(placeholder(chat), width - 3))];
  const rule = dim("─".repeat(width));
  return [rule, ...hang(focused ? cyan("> ") : dim("> "), rows), rule];
}

function placeholder(chat: Chat): string {
  if (chat.cutShort) return "Enter has the model go on from there";
  const state = chat.open?.session.getState();
  if (state && !state.running && state.info.voice !== "off") return `Ask, or talk with ${chat.open?.talk.label}`;
  if (!state?.running) return "Ask, or type !command, @file, /help or /keys";
  if (chat.busy === "queue") return "Enter queues the next input, Tab steers this turn";
  return `Enter ${chat.busy === "interrupt" ? "cuts this reply short and steers" : "steers this turn"}, Tab queues the next`;
}

const Lines = memo(({ text }: { text: string }) => <Text>{text || " "}</Text>);

function Section({ lines }: { lines: string[] }) {
  return lines.length ? <Lines text={lines.join("\n")} /> : null;
}

export function App({ width, live, panel, panelFocused, prompt, footer }: Layout) {
  return (
    <Box flexDirection="column" width={width}>
      <Section lines={live} />
      {panel.length > 0 && (
        <Box borderStyle="round" borderColor={colorful ? (panelFocused ? "yellow" : "gray") : undefined} paddingX={1}>
          <Section lines={panel} />
        </Box>
      )}
      <Section lines={prompt} />
      <Section lines={footer} />
    </Box>
  );
}
