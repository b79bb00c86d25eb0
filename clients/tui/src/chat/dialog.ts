import type { Key } from "../input/keys.js";

/** Something that takes the keyboard from the prompt for a while. */
export interface Dialog {
  press(key: Key): void;
  lines(width: number, height: number): string[];
}

export function cycle(index: number, by: number, count: number): number {
  return count ? (Math.max(index, by < 0 ? 0 : -1) + by + count) % count : 0;
}

/** The part of a list that has `selected` in it. */
export function around<T>(items: T[], selected: number, most: number): T[] {
  const first = Math.max(0, Math.min(selected - (most >> 1), items.length - most));
  return items.slice(first, first + Math.max(most, 1));
}

export const STEPS: Record<string, 1 | -1> = { up: -1, down: 1, "ctrl-p": -1, "ctrl-n": 1 };
