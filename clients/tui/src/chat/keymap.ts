import { editExternally } from "../input/external.js";
import { History } from "../input/history.js";
import type { Key } from "../input/keys.js";
import { gap, settledCall } from "../view/entries.js";
import type { Chat } from "./chat.js";
import { STEPS } from "./dialog.js";

/** yolo is left out: passing through it during a turn would let calls run unasked. */
const NEXT_MODE = { risk: "ask", ask: "read-only", "read-only": "risk", yolo: "risk" };

/** Gives each key to a dialog, voice, a card, the completions or the prompt, in that order. */
export function keymap(chat: Chat): (key: Key) => void {
  const { editor, completion } = chat;
  const history = new History();

  const send = (queue: boolean) => {
    const { text } = editor;
    if (!text.trim()) return chat.goOn();
    editor.set("");
    history.add(text);
    chat.send(text, queue);
  };

  const pressAtPrompt = (key: Key) => {
    const session = chat.open?.session;
    const state = session?.getState();
    const interrupt = () => state?.running && chat.attempt(async () => session?.interrupt());
    const queued = state?.queue.at(-1);
    switch (key.name) {
      case "enter":
        if (!editor.before.endsWith("\\")) return send(chat.busy === "queue");
        editor.before = `${editor.before.slice(0, -1)}\n`;
        return;
      case "tab":
        return (
          state?.running && !state.requests.length && !/^\/|@\S*$/.test(editor.before.slice(-500)) && send(chat.busy !== "queue")
        );
      case "escape":
        return interrupt();
      case "ctrl-c":
        if (!editor.text) return state?.running && state.connection === "connected" ? interrupt() : chat.exit();
        history.add(editor.text);
        return editor.set("");
      case "ctrl-d":
        return editor.text ? editor.press(key) : chat.exit();
      case "shift-tab":
        return (
          state &&
          chat.attempt(async () =>
            session?.call("config.set", { key: "approval_mode", value: NEXT_MODE[state.info.approval_mode] }),
          )
        );
      case "ctrl-g":
        return chat.attempt(async () =>
          editor.set(await chat.terminal.lend(() => editExternally(editor.text)).finally(chat.screen.repaint)),
        );
      case "ctrl-z":
        return (
          process.platform !== "win32" && chat.terminal.lend(async () => process.kill(0, "SIGTSTP")).finally(chat.screen.repaint)
        );
      case "ctrl-l":
        return chat.screen.repaint();
      case "ctrl-r":
        return chat.attempt(() => chat.pick(""));
      case "ctrl-o":
        return chat.open?.transcript.lastCall && chat.print(gap, settledCall(chat.open.transcript.lastCall, "verbose"));
    }
    const step = STEPS[key.name];
    if (editor.press(key) || !step) return;
    if (step > 0 || editor.text || !queued) return editor.set(history.step(step > 0 ? -1 : 1, editor.text));
    return chat.attempt(async () => {
      await session?.call("prompt.cancel", { admission_id: queued.admission_id });
      editor.before = queued.text + editor.before;
    });
  };

  return (key) => {
    const { before } = editor;
    if (chat.dialog && (key.name === "escape" || key.name === "ctrl-c")) chat.dialog = undefined;
    else if (chat.dialog) chat.dialog.press(key);
    else if (!chat.open?.talk.press(key) && !chat.open?.requests.press(key) && !completion.press(key)) void pressAtPrompt(key);
    if (editor.before !== before) {
      if (key.name !== "text") completion.clear();
      // A list over a recalled line would take the arrows that walk the history.
      if (chat.open && !STEPS[key.name]) completion.update(chat.open.session).then(chat.screen.changed, () => completion.clear());
    }
    chat.changed();
  };
}
