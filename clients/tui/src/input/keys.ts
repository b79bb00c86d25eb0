// biome-ignore-all lint/suspicious/noControlCharactersInRegex: keys arrive as control characters

/** `name` is "text" for one typed character, "paste", or a key such as "enter", "ctrl-a" or "alt-b". */
export interface Key {
  name: string;
  text: string;
}

const NAMED: Record<string, string> = {
  "\r": "enter",
  "\n": "newline",
  "\t": "tab",
  "\x7f": "backspace",
  "\b": "backspace",
  "\x1b": "escape",
  "\x1b\r": "newline",
  "\x1b\x7f": "ctrl-w",
};

/** What follows ESC [ or ESC O. */
const SEQUENCES: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  H: "ctrl-a",
  F: "ctrl-e",
  Z: "shift-tab",
  I: "focus",
  O: "blur",
  "1~": "ctrl-a",
  "4~": "ctrl-e",
  "3~": "delete",
  "1;3C": "alt-f",
  "1;5C": "alt-f",
  "1;3D": "alt-b",
  "1;5D": "alt-b",
  "13;2u": "newline",
  "27;2;13~": "newline",
};

const TOKEN = /\x1b\[([0-?]*[@-~])|\x1bO([A-Z])|\x1b[^\x1b]|./suy;
const UNFINISHED = /^\x1b(\[[0-?]*|O)?$/;
const PASTE_END = "\x1b[201~";
const ESCAPE_MS = 40;

/** Returns the function that takes what the terminal sends. Ink's own parser knows no pastes, and joins fast typing into one key. */
export function keyReader(press: (key: Key) => void): (chunk: string) => void {
  let held = "";
  let pasted: string[] | undefined;
  let timer: NodeJS.Timeout | undefined;

  const read = (input: string, patient: boolean) => {
    held = "";
    for (let at = 0; at < input.length; ) {
      if (pasted) {
        const end = input.indexOf(PASTE_END, at);
        const safe = end < 0 ? Math.max(at, input.length - PASTE_END.length) : end;
        pasted.push(input.slice(at, safe));
        if (end < 0) {
          held = input.slice(safe);
          return;
        }
        press({ name: "paste", text: pasted.join("").replace(/\r\n?/g, "\n") });
        pasted = undefined;
        at = end + PASTE_END.length;
      } else if (patient && UNFINISHED.test(input.slice(at))) {
        held = input.slice(at);
        timer = setTimeout(() => read(held, false), ESCAPE_MS);
        return;
      } else {
        TOKEN.lastIndex = at;
        const [token = " ", csi, ss3] = TOKEN.exec(input) ?? [];
        at += token.length;
        if (csi === "200~") pasted = [];
        else press(keyOf(token, csi ?? ss3));
      }
    }
  };
  return (chunk) => {
    clearTimeout(timer);
    read(held + chunk, true);
  };
}

function keyOf(token: string, sequence?: string): Key {
  let name = sequence ? (SEQUENCES[sequence] ?? "unknown") : NAMED[token];
  if (token[0] === "\x1b") name ??= `alt-${token.slice(1)}`;
  if (token < " ") name ??= `ctrl-${String.fromCharCode(token.charCodeAt(0) + 96)}`;
  return name ? { name, text: "" } : { name: "text", text: token };
}
