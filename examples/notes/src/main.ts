import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { connect, spawnSidecar } from "@sidecar/sdk";
import { Notes, noteTools } from "./notes.js";
import { print, show } from "./view.js";

const folder = process.env.NOTES_DIR ?? join(homedir(), ".sidecar-notes");

function fail(error: Error): never {
  print(`${error.message}\n`);
  process.exit(1);
}

const sidecar = await spawnSidecar({
  binary: process.env.SIDECAR_BINARY ?? "sidecar",
  home: join(folder, "agent"),
  settings: { agent: { max_steps: 20 } },
  onCrash: () => recover().catch(fail),
}).catch(fail);

const notes = new Notes(join(folder, "notes.json"));
const client = await connect(sidecar);
const session = await client.createSession({
  system_prompt: "You are the assistant in a notes app. Help with the user's notes, and be brief.",
  no_project: true,
  toolsets: [],
  tools: noteTools(notes),
  getKey: () => process.env.NOTES_API_KEY, // a desktop app reads the keychain here
});

async function recover(): Promise<void> {
  await sidecar.restart();
  const { lost } = await session.until(({ connection }) => connection === "connected");
  await session.dismissLost();
  print(`\nThe assistant has restarted.${lost ? ` It did not finish "${lost.text}".` : ""}\n`);
}

let open = "";

async function handle(line: string): Promise<void> {
  const [request] = session.getState().requests;
  if (line === "/list") {
    print(`${[...notes.all.keys()].join("\n") || "No notes yet."}\n`);
  } else if (line.startsWith("/open ")) {
    open = line.slice("/open ".length);
    print(`${notes.all.get(open) ?? "There is no such note."}\n`);
  } else if (line === "/stop") {
    await session.interrupt();
  } else if (request) {
    await (line === "y" ? session.respond(request, "once") : session.respond(request, "deny", line));
  } else if (line) {
    const openNote = notes.all.has(open) ? { title: open, text: notes.all.get(open) } : null;
    await session.submit(line, { context: JSON.stringify({ titles: [...notes.all.keys()], openNote }) });
  }
}

show(session);
print("Ask for anything, or use /list, /open TITLE and /stop. Ctrl-D quits.\n");
for await (const line of createInterface({ input: process.stdin })) {
  await handle(line.trim()).catch((error: Error) => print(`${error.message}\n`));
}
client.close();
await sidecar.stop();
