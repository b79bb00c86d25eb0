import assert from "node:assert/strict";
import { test } from "node:test";
import { startEditing } from "./editor.js";
import { call, gate } from "./model.js";
import { ask, eventually, newWorld } from "./world.js";

test("an editor that fell behind still learns that its turn failed", async (t) => {
  const world = await newWorld(t);
  const { editor, view } = await startEditing(world);
  const stalled = gate();
  const flood = Array.from({ length: 60 }, () => ({ reasoning_content: "x".repeat(250_000) }));
  world.model.script(["Start.", stalled, ...flood, call("terminal", { command: "true" })], [{ status: 400, message: "no more" }]);
  const turn = editor.prompt("go").catch((error) => error.message);
  await editor.sees(/Start/);
  editor.child.kill("SIGSTOP");
  try {
    stalled.open();
    await eventually("the model has refused", () => world.model.requests.length === 2);
    await (await view()).until((state) => !state.running);
  } finally {
    editor.child.kill("SIGCONT");
  }
  assert.match(await turn, /no more/);
  assert.match(editor.text(), /fell behind/);
  assert.equal(await editor.prompt("again"), "end_turn");
});

test("cancel takes back a prompt that waits behind another viewer's turn before it can start", async (t) => {
  const world = await newWorld(t);
  const { editor, view } = await startEditing(world);
  const viewer = await view();
  world.model.script(["Busy.", gate()]);
  const theirs = ask(viewer, "from the page");
  await editor.sees(/Busy/);
  const turn = editor.prompt("never mind");
  await viewer.until((state) => JSON.stringify(state).includes("never mind"));
  await editor.cancel();
  assert.equal(await turn, "cancelled");
  await theirs;
  await editor.prompt("next");
  assert.doesNotMatch(JSON.stringify(world.model.requests), /never mind/);
});
