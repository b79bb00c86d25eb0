// Codex: `codex app-server`, JSON-RPC over stdio, Responses API towards the model.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { launch } from "../lib/proc.mjs";

const config = (modelUrl) => `
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }

[features]
api_key_model_discovery = false
apps = false
in_app_updates = false
plugins = false
plugin_sharing = false
remote_plugin = false
skill_mcp_dependency_install = false
tool_suggest = false
workspace_dependencies = false

[model_providers.mock]
name = "mock"
base_url = "${modelUrl}"
wire_api = "responses"
`;

export function locate(peers) {
  const scope = join(peers, "node_modules", "@openai");
  const directory = join(scope, `codex-linux-${process.arch}`);
  const vendor = join(directory, "vendor", readdirSync(join(directory, "vendor"))[0]);
  const { version } = JSON.parse(readFileSync(join(scope, "codex", "package.json")));
  return { version, directory, binary: join(vendor, "bin", "codex"), tools: join(vendor, "codex-path") };
}

export function configure({ home, modelUrl }) {
  mkdirSync(join(home, ".codex"), { recursive: true });
  writeFileSync(join(home, ".codex", "config.toml"), config(modelUrl));
}

export async function start({ binary, home, cwd }) {
  const env = { CODEX_INTERNAL_APP_SERVER_REMOTE_CONTROL_DISABLED: "1" };
  const { child, pids, orExit, stop } = launch(binary, ["app-server", "--strict-config"], { home, cwd, env });
  const replies = new Map(); // request id -> callback
  const turns = new Map(); // thread id -> the turn in progress
  let serial = 0;

  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  async function call(method, params) {
    const id = ++serial;
    send({ id, method, params });
    const reply = await orExit(new Promise((resolve) => replies.set(id, resolve)));
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  }

  createInterface({ input: child.stdout }).on("line", (line) => {
    const message = JSON.parse(line);
    const { id, method, params } = message;
    if (!method) return replies.get(id)?.(message);
    const turn = turns.get(params?.threadId);
    if (!turn) return;
    if (method === "item/agentMessage/delta") turn.onText?.(params.delta);
    else if (method === "item/commandExecution/requestApproval") turn.onApproval?.(id);
    else if (method === "item/completed" && params.item.type === "commandExecution") turn.onExit?.(params.item.exitCode);
    else if (method === "turn/completed") turn.end(params.turn);
  });

  await call("initialize", { clientInfo: { name: "bench", version: "1" } });
  send({ method: "initialized" });

  return {
    async newSession({ approvals } = {}) {
      const approvalPolicy = approvals ? "untrusted" : "never";
      return (await call("thread/start", { cwd, approvalPolicy, sandbox: "danger-full-access" })).thread.id;
    },
    async prompt(threadId, text, handlers) {
      const turn = { ...handlers };
      const ended = new Promise((resolve) => (turn.end = resolve));
      turns.set(threadId, turn);
      turn.id = (await call("turn/start", { threadId, input: [{ type: "text", text }] })).turn.id;
      const { error } = await orExit(ended);
      if (error) throw new Error(error.message);
    },
    approve: async (id) => send({ id, result: { decision: "accept" } }),
    interrupt: (threadId) => call("turn/interrupt", { threadId, turnId: turns.get(threadId).id }),
    pids,
    stop,
  };
}
