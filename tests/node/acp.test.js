import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { endHost, read, startEditing, startEditor } from "./editor.js";
import { call, gate } from "./model.js";
import { ask, eventually, newWorld, nextRequest } from "./world.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const run = (command, index) => call("terminal", { command }, index);
const setMode = (editor, modeId) => editor.request("session/set_mode", { sessionId: editor.sessionId, modeId });
const diffs = ({ content }) => content.filter(({ type }) => type === "diff");
const sleeping = (world) => world.processes().includes("sleep 600");

test("a prompt of every kind of block streams thoughts, text and calls, in the editor's folder and environment", async (t) => {
  const world = await newWorld(t);
  const { editor } = await startEditing(world, { env: { FROM_EDITOR: "hi there" } });
  await editor.sees(/available_commands_update/);
  assert(editor.frames()[1].result.sessionId, "no update comes before the session's id");
  world.model.script([
    { reasoning_content: "hm" },
    "Look",
    "ing.",
    run('echo "$FROM_EDITOR in $PWD"; until [ -e go ]; do sleep 0.02; done'),
  ]);
  const file = join(world.project, "a b.txt");
  const turn = editor.prompt(
    "see ",
    { type: "resource_link", name: "a b.txt", uri: pathToFileURL(file).href },
    { type: "resource", resource: { uri: "untitled:1", text: "unsaved words" } },
    { type: "image", mimeType: "image/png", data: PIXEL },
  );
  await editor.sees(/hi there in /);
  assert.deepEqual([editor.calls()[0].kind, editor.calls()[0].status], ["execute", "in_progress"]);
  writeFileSync(join(world.project, "go"), "");
  assert.equal(await turn, "end_turn");
  assert.deepEqual(
    [editor.text("agent_thought_chunk"), editor.text(), editor.text("user_message_chunk")],
    ["hm", "Looking.done", ""],
  );
  assert.equal(editor.calls()[0].content[0].content.text, `\`\`\`\nhi there in ${world.project}\n\`\`\``);
  for (const part of [`see [${file}]`, "unsaved words", PIXEL])
    assert(JSON.stringify(world.model.requests[0]).includes(part), part);
  assert(!readdirSync(world.env.TMPDIR).join().includes("picture"));
});

test("edits are diffs of the whole file, on the card and after; /undo takes them back; a load replays them", async (t) => {
  const world = await newWorld(t);
  const { editor } = await startEditing(world);
  const [path, fresh] = ["a.txt", "new.txt"].map((name) => join(world.project, "sub", name));
  const oldText = `${"line\n".repeat(20)}old`;
  const edit = { type: "diff", path, oldText, newText: oldText.replace("old", "new") };
  mkdirSync(join(world.project, "sub"));
  writeFileSync(path, oldText);
  world.model.script(
    [run("cd sub")],
    [call("write_file", { path: "new.txt", content: "x\n" })],
    [call("read_file", { path: "none" })],
    ["ok"],
  );
  await editor.prompt("first");
  assert.deepEqual(diffs(editor.calls()[1]), [{ type: "diff", path: fresh, newText: "x\n" }]);

  await setMode(editor, "ask");
  world.model.script([call("patch", { path: "a.txt", old_string: "old", new_string: "new" })]);
  const turn = editor.prompt("second");
  const card = await editor.asked();
  assert.deepEqual([card.toolCall.kind, card.toolCall.locations, diffs(card.toolCall)], ["edit", [{ path }], [edit]]);
  card.choose("once");
  await turn;
  assert.deepEqual([diffs(editor.calls()[3]), read(world, "sub/a.txt")], [[edit], edit.newText]);

  const other = await startEditor(world);
  const { sessions } = await other.request("session/list", { cwd: world.project });
  assert.deepEqual([sessions.length, sessions[0].sessionId], [1, editor.sessionId]);
  assert.deepEqual((await other.request("session/list", { cwd: world.root })).sessions, []);
  assert.equal((await other.open({ sessionId: editor.sessionId })).modes.currentModeId, "ask");
  const outline = (calls) => calls.map(({ title, status, locations }) => [title, status, locations]);
  assert.deepEqual(outline(other.calls()), outline(editor.calls()));
  assert.equal(
    other.updates.flatMap((update) => update.content?.text ?? update.title ?? []).join("|"),
    "first|cd sub|write_file new.txt|read_file none|ok|second|patch a.txt|done",
  );
  assert.equal(diffs(other.calls()[3])[0].newText, "line\nline\nline\nnew");

  assert(editor.of("available_commands_update")[0].availableCommands.some(({ name }) => name === "undo"));
  assert.equal(await editor.prompt("/undo"), "end_turn");
  assert.equal(read(world, "sub/a.txt"), oldText);
  await editor.prompt("/mode read-only");
  await other.sees(/"currentModeId":"read-only"/);
});

test("only an offered option that comes in time approves", async (t) => {
  const world = await newWorld(t);
  const { editor, view } = await startEditing(world);
  const viewer = await view();
  await setMode(editor, "ask");
  const interrupt = async (card) => [await viewer.interrupt(), await eventually("it is withdrawn", () => card.signal.aborted)];
  const cases = {
    once: [(card) => card.choose("once"), true, "end_turn"],
    deny: [(card) => card.choose("deny"), false, "end_turn"],
    unknown: [(card) => card.choose("yes"), false, "end_turn"],
    cancelled: [(card) => card.answer({ outcome: { outcome: "cancelled" } }), false, "cancelled"],
    broken: [(card) => card.answer(Promise.reject(new Error("no dialog"))), false, "cancelled"],
    late: [async (card) => [await editor.cancel(), card.choose("once")], false, "cancelled"],
    withdrawn: [async (card) => [await interrupt(card), card.choose("once")], false, "cancelled"],
  };
  for (const [name, [answer, runs, stopReason]] of Object.entries(cases)) {
    world.model.script([run(`touch ${name}`)]);
    const turn = editor.prompt(name);
    await answer(await editor.asked());
    assert.deepEqual([name, await turn, existsSync(join(world.project, name))], [name, stopReason, runs]);
    assert.equal(editor.calls().at(-1).status, runs ? "completed" : "failed");
  }
});

test("a batch is asked at once; another viewer may answer, and begin turns; session and always are grants", async (t) => {
  const world = await newWorld(t);
  const { host, editor, view } = await startEditing(world);
  const viewer = await view();
  const write = (name, index) => call("write_file", { path: join(world.root, name, "f"), content: name }, index);
  world.model.script([write("a", 0), write("b", 1), write("c", 2)]);
  const turn = ask(viewer, "from the page");
  const cards = [await editor.asked(), await editor.asked(), await editor.asked()];
  cards.sort((a, b) => a.toolCall.title.localeCompare(b.toolCall.title));
  assert.deepEqual(
    cards[0].options.map(({ optionId, kind }) => `${optionId} ${kind}`),
    ["once allow_once", "session allow_always", "always allow_always", "deny reject_once"],
  );
  await viewer.respond(await nextRequest(viewer), "once");
  await eventually("the editor's request is withdrawn", () => cards[0].signal.aborted);
  cards[0].choose("deny");
  cards[1].choose("session");
  cards[2].choose("always");
  await turn;
  await editor.sees(/"done"/);
  assert.deepEqual(
    [editor.text("user_message_chunk"), ...editor.calls().map(({ status }) => status)],
    ["from the page", ...Array(3).fill("completed")],
  );
  const { grants } = await (await world.connect(host)).call("grants.list", {});
  assert.deepEqual(grants.map(({ scope }) => scope).sort(), ["always", "session"]);

  world.model.script([write("d")]);
  await viewer.submit("again");
  await nextRequest(viewer);
  const late = await startEditor(world);
  await late.open({ sessionId: editor.sessionId });
  (await late.asked()).choose("once");
  await eventually("the call is over", () => late.calls()[3].status === "completed");
  assert.equal(late.calls().length, 4);
});

test("a subagent's card is a call of its own, and a repeated call id stays apart", async (t) => {
  const world = await newWorld(t);
  const { editor } = await startEditing(world);
  const twice = run("true");
  const outside = call("write_file", { path: join(world.root, "out"), content: "x" });
  world.model.script([twice], [twice], [call("delegate_task", { goal: "write" })], [outside], ["written"], ["ok"]);
  const turn = editor.prompt("go");
  (await editor.asked()).choose("once");
  assert.equal(await turn, "end_turn");
  const ended = editor.calls().filter(({ status }) => status === "completed");
  assert.deepEqual(
    [new Set(ended.map(({ toolCallId }) => toolCallId)).size, read(world, "../out"), editor.text()],
    [4, "x", "ok"],
  );
});

test("a card that expires is withdrawn", async (t) => {
  const world = await newWorld(t);
  mkdirSync(world.home, { mode: 0o700 });
  writeFileSync(join(world.home, "sidecar.toml"), '[approvals]\nmode = "ask"\ntimeout = 1\n');
  const { editor } = await startEditing(world);
  world.model.script([run("touch ran")]);
  assert.equal(await editor.prompt("go"), "end_turn");
  const card = await editor.asked();
  await eventually("it is withdrawn", () => card.signal.aborted);
  assert.match(JSON.stringify(editor.calls()), /did not answer in time/);
});

test("cancel, closing and a kill end the editor's turn; its leaving spares another viewer's", async (t) => {
  const world = await newWorld(t);
  const { editor: first, view } = await startEditing(world);
  const { sessionId } = first;
  const viewer = await view();
  const endings = [
    async (editor, turn) => {
      await editor.cancel();
      assert.deepEqual([await turn, sleeping(world)], ["cancelled", false]);
    },
    (editor) => editor.request("session/close", { sessionId }),
    (editor) => editor.child.stdin.end(),
    (editor) => editor.child.kill("SIGKILL"),
  ];
  for (const end of endings) {
    const editor = await startEditor(world);
    await editor.open({ sessionId });
    world.model.script([run("sleep 600")]);
    const turn = editor.prompt("wait").catch(String);
    await eventually("it runs", () => sleeping(world));
    await end(editor, turn);
    await eventually("it has stopped", () => !sleeping(world));
    await viewer.until((state) => !state.running);
  }
  const held = gate();
  world.model.script(["slow", held]);
  const theirs = await viewer.submit("mine");
  await first.sees(/"slow"/);
  const queued = first.prompt("behind").catch(String);
  await viewer.until((state) => JSON.stringify(state).includes("behind"));
  first.child.stdin.end();
  assert.deepEqual([await first.exited, first.stderr()], [[0, null], ""]);
  await viewer.until((state) => !JSON.stringify(state).includes("behind"));
  held.open();
  assert.equal((await viewer.wait(theirs)).outcome, "completed");
  await queued;
});

test("a question is a form, or else goes into the conversation", async (t) => {
  const world = await newWorld(t);
  const { editor, view } = await startEditing(world);
  const question = () => world.model.script([call("clarify", { question: "Which?", choices: ["red", "blue"] })]);
  const heard = () => world.model.requests.at(-1).messages.at(-1).content;
  question();
  assert.equal(await editor.prompt("paint"), "end_turn");
  assert.match(heard(), /asking it in your reply/);

  question();
  await (await view()).submit("paint");
  await editor.sees(/Which\?\\n- red/);
  assert.equal(await editor.prompt("mauve"), "end_turn");
  assert.match(heard(), /"user_response":"mauve"/);

  const modern = await startEditor(world, { clientCapabilities: { elicitation: { form: {} } } });
  await modern.open();
  question();
  const turn = modern.prompt("paint");
  (await modern.asked()).answer({ action: "accept", content: { answer: "green" } });
  await turn;
  assert.match(heard(), /"user_response":"green"/);
});

test("it starts a host; one that dies is an error, and the next prompt or load explains the lost turn", async (t) => {
  const world = await newWorld(t);
  const editor = await startEditor(world);
  await editor.open();
  world.later(() => endHost(world, "SIGTERM"));
  const crash = async (text) => {
    world.model.script([run("sleep 600")]);
    const refused = assert.rejects(editor.prompt(text), /lost the sidecar host.*sidecar\.log/);
    await eventually("it runs", () => sleeping(world));
    await endHost(world, "SIGKILL");
    await refused;
    await eventually("it has stopped", () => !sleeping(world));
    assert.equal(editor.calls().at(-1).status, "failed");
  };
  await crash("one");
  assert.equal(await editor.prompt("go on"), "end_turn");
  assert.match(editor.text(), /not run again: one/);
  await crash("two");
  const next = await startEditor(world);
  await next.open({ sessionId: editor.sessionId });
  assert.match(next.text(), /not run again: two/);
  assert.deepEqual([next.calls().map(({ status }) => status), await next.prompt("go on")], [["failed", "failed"], "end_turn"]);
});

test("a relay is announced, its card needs no call id, and --local keeps a session here", async (t) => {
  const world = await newWorld(t);
  const answered = gate();
  const remote = createServer(async ({ url }, response) => {
    const send = (event) => response.write(`data: ${JSON.stringify({ run_id: "r", ...event })}\n\n`);
    if (url.endsWith("/approval")) answered.open();
    if (!url.includes("/events")) return response.end('{"run_id":"r","status":"running","resolved":1}');
    response.setHeader("content-type", "text/event-stream");
    send({ event: "approval.request", command: "echo far", choices: ["once", "deny"] });
    await answered;
    send({ event: "approval.responded", choice: "once" });
    send({ event: "run.completed", output: "from afar" });
    response.end();
  });
  await once(remote.listen(0, "127.0.0.1"), "listening");
  world.later(() => remote.close().closeAllConnections());
  mkdirSync(world.home, { mode: 0o700 });
  writeFileSync(join(world.home, "sidecar.toml"), `[relay]\nurl = "http://127.0.0.1:${remote.address().port}"\n`);
  const { editor } = await startEditing(world);
  await editor.sees(/Turns run on .*--local/);
  const turn = editor.prompt("go");
  const card = await editor.asked();
  assert.deepEqual([card.toolCall.title, card.options.length, card.toolCall.toolCallId !== ""], ["echo far", 2, true]);
  card.choose("once");
  assert.equal(await turn, "end_turn");
  assert.match(editor.text(), /from afar$/);
  const local = await startEditor(world, { args: ["--local"] });
  await local.open();
  assert.deepEqual([await local.prompt("hello"), local.text()], ["end_turn", "done"]);
});

test("errors name the cause and the mend", async (t) => {
  const world = await newWorld(t);
  world.env.OPENAI_BASE_URL = world.env.OPENAI_MODEL = undefined;
  const { editor } = await startEditing(world);
  await assert.rejects(editor.prompt("hello"), /no model is connected.*sidecar setup/s);
  await assert.rejects(editor.open({ cwd: "here" }), { code: -32602, message: /not an absolute path/ });
  await assert.rejects(editor.open({ cwd: join(world.root, "none") }), /give a folder that exists/);
  await assert.rejects(editor.open({ sessionId: "none" }), { code: -32002 });
  await assert.rejects(setMode(editor, "wild"), /read-only/);
  await assert.rejects(editor.prompt({ type: "image", mimeType: "image/png", data: "AAAA" }), /PNG, JPEG/);
  await assert.rejects(editor.prompt({ type: "audio", mimeType: "audio/wav", data: "AAAA" }), /no audio/);
  editor.child.stdin.write('{"env": "secret-0123456789\n');
  await assert.rejects(editor.prompt("/nonsense"), /nonsense/);
  await assert.rejects(editor.prompt("x".repeat(11 << 20)));
  assert.deepEqual(await editor.exited, [1, null]);
  assert.match(editor.stderr(), /over 10 MiB/);
  assert.doesNotMatch(editor.stderr(), /secret-0123/);
});
