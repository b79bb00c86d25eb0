// sidecar: `sidecar serve`, JSON-RPC over a WebSocket, chat completions towards the model.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import WebSocket from "ws";
import { launch } from "../lib/proc.mjs";

export function locate(peers) {
  const binary = join(peers, "sidecar");
  return { version: execFileSync(binary, ["version"], { encoding: "utf8" }).split(/\s/)[1], directory: binary, binary };
}

export function configure({ home, modelUrl }) {
  mkdirSync(join(home, ".sidecar"), { recursive: true });
  writeFileSync(join(home, ".sidecar", "sidecar.toml"), `[model]\nbase_url = "${modelUrl}"\nname = "mock"\n`);
}

export async function start({ binary, home, cwd }) {
  const { child, pids, orExit, stop } = launch(binary, ["serve"], { home, cwd });
  const [line] = await orExit(once(createInterface({ input: child.stdout }), "line"));
  const { url, token } = JSON.parse(line);
  const socket = new WebSocket(`${url.replace("http", "ws")}/api/ws?token=${token}`, { perMessageDeflate: false });
  const replies = new Map(); // request id -> callback
  const turns = new Map(); // session id -> the turn in progress
  let serial = 0;

  async function call(method, params) {
    const id = ++serial;
    socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    const reply = await orExit(new Promise((resolve) => replies.set(id, resolve)));
    if (reply.error) throw new Error(`${method}: ${reply.error.data?.detail ?? reply.error.message}`);
    return reply.result;
  }

  socket.on("error", () => {}); // Reported through `orExit`.
  socket.on("message", (data) => {
    const message = JSON.parse(data);
    if (!message.method) return replies.get(message.id)?.(message);
    const { type, session_id, payload } = message.params;
    const turn = turns.get(session_id);
    if (type === "message.delta") turn?.onText?.(payload.text);
    else if (type === "approval.request") turn?.onApproval?.({ session_id, prompt_id: payload.prompt_id });
    else if (type === "tool.complete") turn?.onExit?.(payload.result.exit_code);
    else if (type === "message.complete") turn?.end(payload);
  });
  await orExit(once(socket, "open"));

  return {
    async newSession({ approvals } = {}) {
      return (await call("session.create", { cwd, ...(approvals && { approval_mode: "ask" }) })).session_id;
    },
    async prompt(session_id, text, handlers) {
      const ended = new Promise((end) => turns.set(session_id, { ...handlers, end }));
      await call("prompt.submit", { session_id, text, input_id: `input-${serial}` });
      const { failure_reason } = await orExit(ended);
      if (failure_reason) throw new Error(failure_reason);
    },
    approve: (request) => call("approval.respond", { ...request, choice: "once" }),
    interrupt: (session_id) => call("session.interrupt", { session_id }),
    pids,
    stop,
  };
}
