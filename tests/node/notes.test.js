import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, gate } from "./model.js";
import { binary, eventually, newWorld, repo } from "./world.js";

test("the notes app creates and deletes notes with consent, survives a crash, and quits cleanly", async (t) => {
  const world = await newWorld(t);
  const key = "notes-key-0123456789";
  const env = { ...world.env, SIDECAR_BINARY: binary, NOTES_DIR: world.home, NOTES_API_KEY: key };
  const app = spawn(process.execPath, [join(repo, "examples/notes/dist/main.js")], { env, stdio: ["pipe", "pipe", "inherit"] });
  world.later(() => app.kill("SIGKILL"));
  let screen = "";
  app.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  const type = (line, expected) => {
    screen = "";
    app.stdin.write(`${line}\n`);
    return eventually(`the screen shows ${expected}`, () => screen.includes(expected));
  };
  const saved = () => JSON.parse(readFileSync(join(world.home, "notes.json"), "utf8"));
  const told = () => JSON.stringify(world.model.requests.at(-1).messages.at(-1));

  world.model.script([call("createNote", { title: "Shopping", text: "milk\neggs" })], ["Made\x1b[2J it."]);
  await type("start a list", 'Create the note "Shopping"?\n  | milk\n  | eggs\n');
  assert.throws(saved, { code: "ENOENT" });
  await type("y", "Made\uFFFD[2J it.\n");
  assert.deepEqual(saved(), [["Shopping", "milk\neggs"]]);
  const { messages, tools, authorization } = world.model.requests[0];
  assert.match(messages[0].content, /^You are the assistant in a notes app/);
  assert.deepEqual([tools.map((tool) => tool.function.name), authorization], [["createNote", "deleteNote"], `Bearer ${key}`]);

  await type("/open Shopping", "eggs");
  world.model.script([call("deleteNote", { title: "Shopping" })], ["Kept."]);
  await type("delete this", 'Delete the note "Shopping" for good?');
  assert.match(told(), /openNote.*milk/);
  await type("I still need it", "Kept.\n");
  assert.match(told(), /I still need it/);
  assert.equal(saved().length, 1);

  world.model.script(["Thinking", gate()], [call("deleteNote", { title: "Shopping" })], ["Gone."]);
  await type("ponder", "Thinking");
  process.kill(
    Number(readFileSync(`/proc/${app.pid}/task/${app.pid}/children`, "utf8").trim().split(" ")[0] || Number.NaN),
    "SIGKILL",
  );
  await eventually("the app has recovered", () => screen.includes('restarted. It did not finish "ponder"'));
  await type("now delete it", "for good?");
  await type("y", "Gone.\n");
  assert.deepEqual(saved(), []);

  app.stdin.end();
  assert.deepEqual(await once(app, "exit"), [0, null]);
  assert.deepEqual(world.processes(), []);
  assert(!world.stored().includes(key));
});
