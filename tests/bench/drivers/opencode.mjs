// OpenCode: `opencode serve`, HTTP and server-sent events, chat completions towards the model.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { launch } from "../lib/proc.mjs";
import { locate as locateCodex } from "./codex.mjs";

const OFF = ["AUTOUPDATE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE"];
const env = { OPENCODE_PURE: "1", ...Object.fromEntries(OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])) };

const config = (baseURL) => ({
  model: "mock/mock",
  small_model: "mock/mock",
  enabled_providers: ["mock"],
  autoupdate: false,
  share: "disabled",
  permission: { bash: "allow", doom_loop: "allow", webfetch: "deny" },
  provider: {
    mock: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL, apiKey: "unused" },
      models: { mock: { tool_call: true, limit: { context: 1_000_000, output: 32_000 } } },
    },
  },
});

export function locate(peers) {
  const directory = join(peers, "node_modules", `opencode-linux-${process.arch}`);
  const { version } = JSON.parse(readFileSync(join(directory, "package.json")));
  return { version, directory, binary: join(directory, "bin", "opencode") };
}

export function configure({ peers, home, modelUrl }) {
  const directory = join(home, ".config", "opencode");
  mkdirSync(join(directory, "node_modules"), { recursive: true });
  writeFileSync(join(directory, "opencode.json"), JSON.stringify(config(modelUrl)));
  // Two downloads have no switch, and are skipped when already present: the plugin SDK and ripgrep.
  const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } };
  writeFileSync(join(directory, "package-lock.json"), JSON.stringify(lock));
  const bin = join(home, ".cache", "opencode", "bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(join(locateCodex(peers).tools, "rg"), join(bin, "rg"));
}

const firstMatch = (input, pattern) =>
  new Promise((resolve) => {
    createInterface({ input }).on("line", (line) => pattern.test(line) && resolve(pattern.exec(line)[0]));
  });

export async function start({ binary, home, cwd }) {
  const args = ["serve", "--hostname", "127.0.0.1", "--port", "0"];
  const { child, pids, orExit, stop } = launch(binary, args, { home, cwd, env });
  const url = await orExit(firstMatch(child.stdout, /http:\/\/127\.0\.0\.1:\d+/));
  const agent = new Agent({ keepAlive: true });
  const turns = new Map(); // session id -> the turn in progress

  const open = (method, path, body) =>
    new Promise((resolve, reject) => {
      const options = { method, agent, headers: { "content-type": "application/json" } };
      request(url + path, options, resolve)
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  async function post(path, body = {}) {
    const response = await open("POST", path, body);
    const text = await readText(response);
    if (response.statusCode >= 300) throw new Error(`${path}: ${response.statusCode} ${text}`);
    return text && JSON.parse(text);
  }

  function dispatch({ type, properties: event }) {
    const turn = turns.get(event?.sessionID);
    if (!turn) return;
    if (type === "message.part.delta") turn.onText?.(event.delta);
    else if (type === "permission.asked") turn.onApproval?.(event.id);
    else if (type === "message.part.updated" && event.part.state?.status === "completed") {
      turn.onExit?.(event.part.state.metadata.exit);
    } else if (type === "session.error" && event.error.name !== "MessageAbortedError") turn.error = event.error;
    else if (type === "session.status" && event.status.type === "busy") turn.started = true;
    else if (type === "session.idle" && (turn.started || turn.error)) turn.end();
  }
  createInterface({ input: await open("GET", "/event") })
    .on("line", (line) => line.startsWith("data:") && dispatch(JSON.parse(line.slice(5))))
    .on("error", () => {}); // The stream breaks when the server ends.

  return {
    async newSession({ approvals } = {}) {
      const permission = approvals ? [{ permission: "bash", pattern: "*", action: "ask" }] : undefined;
      // A title spares the extra model request that would invent one.
      return (await post("/session", { title: "bench", permission })).id;
    },
    async prompt(session, text, handlers) {
      const turn = { ...handlers };
      const ended = new Promise((resolve) => (turn.end = resolve));
      turns.set(session, turn);
      await post(`/session/${session}/prompt_async`, { parts: [{ type: "text", text }] });
      await orExit(ended);
      if (turn.error) throw new Error(JSON.stringify(turn.error));
    },
    approve: (id) => post(`/permission/${id}/reply`, { reply: "once" }),
    interrupt: (session) => post(`/session/${session}/abort`),
    pids,
    stop: () => stop().finally(() => agent.destroy()),
  };
}
