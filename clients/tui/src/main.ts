import { Chat } from "./chat/chat.js";
import { keymap } from "./chat/keymap.js";
import { type Flags, readFlags, USAGE } from "./flags.js";
import { Terminal } from "./terminal.js";
import { InkScreen } from "./view/screen.js";

function start(flags: Flags): void {
  const terminal = new Terminal();
  const screen = new InkScreen();
  const chat = new Chat(terminal, screen, flags);
  terminal.listen(keymap(chat));
  screen.show(chat);
  // process.exit would restore the terminal, and Node 20 can hang for ever on one that is gone.
  const vanish = () => process.kill(process.pid, "SIGKILL");
  process.stdin.on("end", vanish).on("error", vanish);
  process.on("SIGTERM", () => chat.exit());
  // Ctrl-C in the external editor is the editor's.
  process.on("SIGINT", () => terminal.lent || chat.exit());
}

try {
  const flags = readFlags();
  if (flags.help) console.log(USAGE);
  else if (process.stdin.isTTY && process.stdout.isTTY) start(flags);
  else throw new Error("the TUI needs a terminal; `sidecar run` is for scripts");
} catch (error) {
  console.error(`sidecar: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}
