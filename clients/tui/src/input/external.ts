import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Has the user's editor change the text. The terminal must have been lent. */
export async function editExternally(text: string): Promise<string> {
  const windows = process.platform === "win32";
  const editor = process.env.VISUAL || process.env.EDITOR || (windows ? "notepad" : "vi");
  const dir = await mkdtemp(join(tmpdir(), "sidecar-"));
  const file = join(dir, "prompt.md");
  try {
    await writeFile(file, text);
    // The variable may hold arguments, as in `code --wait`.
    const child = windows
      ? spawn(`${editor} "${file}"`, { shell: true, stdio: "inherit" })
      : spawn("/bin/sh", ["-c", `${editor} "$1"`, "sh", file], { stdio: "inherit" });
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`${editor} ended with code ${code}, so the prompt is as it was; EDITOR names the editor`);
    return new TextDecoder()
      .decode(await readFile(file))
      .replaceAll("\r\n", "\n")
      .trimEnd();
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
