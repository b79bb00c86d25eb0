import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, extname, resolve } from "node:path";
import type { Session } from "@sidecar/sdk";
import { head, wrap } from "../text/layout.js";
import { bold } from "../text/style.js";
import { gap, input, report } from "../view/entries.js";
import type { Chat } from "./chat.js";

interface Command {
  help: string;
  run(chat: Chat, session: Session, arg: string): unknown;
}

const PREVIEWED_DIFF = 40;

const KEYS = `Enter          Send; during a turn, queue
Tab            Complete; during a turn, steer it
Esc            Interrupt the turn, a recording or speech
Shift-Tab      Change the approval mode
Ctrl-J         New line; also Alt-Enter, or \\ and Enter
Up, Down       History; Up takes a queued input back
Ctrl-B         After /voice on: record, and stop (voice.record_key)
Ctrl-G         Write the prompt in $EDITOR
Ctrl-O         Show all of the latest call's result
Ctrl-R         Pick a session
Ctrl-L         Redraw
Ctrl-C         Clear the prompt, interrupt, or leave
Ctrl-D         Leave; a turn goes on
!COMMAND       Run a command, through the gate
@PATH          Name a file, with completion`;

/** The commands that are about this terminal or this disk. The host runs all others. */
export const LOCAL: Record<string, Command> = {
  new: { help: "Start a new session", run: (chat) => chat.switchTo() },
  sessions: { help: "Search sessions, and open one", run: (chat, _, words) => chat.pick(words) },
  export: { help: "Write the session here: [--redact] [FILE.md|html|json]", run: exportSession },
  keys: { help: "List the keys", run: (chat) => chat.print(report(KEYS)) },
  exit: { help: "Leave; a turn goes on", run: (chat) => chat.exit() },
};

/** Tells /help from a prompt that begins with a path. */
export function isCommand(text: string): boolean {
  return /^\s*\/[^\s/.]*(\s|$)/.test(text);
}

export async function runCommand(chat: Chat, session: Session, command: string): Promise<void> {
  const [, word = "", arg = ""] = /^\/(\S*)\s*(.*)$/s.exec(command) ?? [];
  const name = word.toLowerCase();
  chat.print(gap, input(command));
  if (Object.hasOwn(LOCAL, name)) return void (await LOCAL[name]?.run(chat, session, arg));
  if (name === "rollback" && arg && !/--(dry-run|preview)\b/.test(arg)) return previewRollback(chat, session, arg);
  const result = await session.call("slash.exec", { command });
  if (result.type === "send") await session.submit(result.message ?? "");
  else chat.print(report(result.output));
  if (name === "help") {
    const column = /^\S.*? {2,}/.exec(result.output)?.[0].length ?? 12;
    const local = Object.entries(LOCAL).map(([each, { help }]) => `/${each}  `.padEnd(column) + help);
    chat.print(report(local.join("\n")));
  }
}

async function exportSession(chat: Chat, session: Session, arg: string): Promise<void> {
  const name = arg.replace(/(^|\s)--redact(?=\s|$)/, "").trim();
  const format = extname(name).slice(1).toLowerCase() || "md";
  const { filename, content } = await session.call("session.export", { format, redact: name !== arg });
  const path = resolve(name.replace(/^~(?=\/)/, homedir) || basename(filename));
  await writeFile(path, content, { flag: "wx", mode: 0o600 }).catch((error) => {
    throw error.code === "EEXIST" ? new Error(`${path} exists already; give another name`) : error;
  });
  chat.print(report(`Wrote ${path}`));
}

async function previewRollback(chat: Chat, session: Session, arg: string): Promise<void> {
  const run = async (command: string) => (await session.call("slash.exec", { command })).output;
  // A position would mean another checkpoint if one were taken before the answer.
  const { checkpoints } = await session.call("rollback.list");
  const pinned = arg.replace(/(?<=^(?:--\S+\s+)*)\d+(?=\s|$)/, (position) => checkpoints[Number(position) - 1]?.hash ?? position);
  const plan = await run(`/rollback --dry-run ${pinned}`);
  const hash = pinned.split(/\s+/).find((word) => !word.startsWith("--")) ?? "";
  const changes = report(await run(`/diff ${hash}`));
  chat.print((width) => head(changes(width), PREVIEWED_DIFF, `; /diff ${hash.slice(0, 8)} shows them`), gap, report(plan));
  let agreed = false;
  chat.dialog = {
    lines: (width) => wrap(`${bold("Roll back?")} y and Enter does it; Esc cancels. ${agreed ? "y" : ""}`, width),
    press({ name, text }) {
      if (name === "enter") {
        chat.dialog = undefined;
        void chat.attempt(async () =>
          chat.print(gap, report(agreed ? await run(`/rollback ${pinned}`) : "Nothing was rolled back.")),
        );
      } else agreed = text === "y";
    },
  };
}
