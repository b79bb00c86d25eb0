// A scripted OpenAI-compatible model on loopback. Prints its base URL, then serves
// streaming /chat/completions and /responses. The latest "@bench" line picks the reply:
//
//   @bench say N            N text deltas of 4 bytes, unthrottled
//   @bench run N COMMAND    N shell calls, one per model request, then one delta
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const DELTA = "tok ";
// Shell tool name -> its arguments. The first one that the request offers is called.
const SHELL_TOOLS = {
  exec_command: (cmd) => ({ cmd }),
  bash: (command) => ({ command, description: "benchmark" }),
  shell: (command) => ({ command }),
  terminal: (command) => ({ command }),
};

let serial = 0;
const newId = (prefix) => `${prefix}_${++serial}`;
const textOf = ({ content }) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""));
const scriptOf = (item) => item.role === "user" && /@bench (say|run) (\d+) ?(.*)/.exec(textOf(item));
const isToolResult = (item) => item.role === "tool" || item.type === "function_call_output";

// Decides the next reply from the history alone: { deltas } or { call }.
function nextStep(history, tools = []) {
  const at = history.findLastIndex(scriptOf);
  if (at < 0) return { deltas: 1 };
  const [, verb, count, command] = scriptOf(history[at]);
  if (verb === "say") return { deltas: Number(count) };
  if (history.slice(at).filter(isToolResult).length >= Number(count)) return { deltas: 1 };
  const offered = tools.map((tool) => tool.function?.name ?? tool.name);
  const name = offered.find((candidate) => Object.hasOwn(SHELL_TOOLS, candidate));
  if (!name) throw new Error(`no known shell tool among: ${offered}`);
  return { call: { name, arguments: JSON.stringify(SHELL_TOOLS[name](command)) } };
}

function* chatFrames({ deltas, call }) {
  const head = { id: newId("chatcmpl"), object: "chat.completion.chunk", created: 1, model: "mock" };
  const frame = (delta, finish_reason = null, usage) =>
    `data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason }], usage })}\n\n`;
  yield frame({ role: "assistant" });
  if (call) yield frame({ tool_calls: [{ index: 0, id: newId("call"), type: "function", function: call }] });
  else yield* Array(deltas).fill(frame({ content: DELTA }));
  yield frame({}, call ? "tool_calls" : "stop", { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 });
  yield "data: [DONE]\n\n";
}

function* responsesFrames({ deltas, call }) {
  const frame = (type, body) => `event: ${type}\ndata: ${JSON.stringify({ type, ...body })}\n\n`;
  const id = newId("resp");
  const item = call
    ? { type: "function_call", id: newId("fc"), call_id: newId("call"), ...call }
    : { type: "message", id: newId("msg"), role: "assistant", content: [] };
  yield frame("response.created", { response: { id } });
  yield frame("response.output_item.added", { output_index: 0, item });
  if (!call) {
    const delta = { item_id: item.id, output_index: 0, content_index: 0, delta: DELTA };
    yield* Array(deltas).fill(frame("response.output_text.delta", delta));
    item.content = [{ type: "output_text", text: DELTA.repeat(deltas) }];
  }
  yield frame("response.output_item.done", { output_index: 0, item });
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  yield frame("response.completed", { response: { id, status: "completed", usage } });
}

const ROUTES = { "POST /v1/chat/completions": chatFrames, "POST /v1/responses": responsesFrames };

const server = createServer(async (req, res) => {
  const frames = ROUTES[`${req.method} ${req.url}`];
  if (!frames) return res.writeHead(404).end();
  try {
    const body = await json(req);
    const step = nextStep(body.messages ?? body.input, body.tools);
    // One write, so that the mock is never the bottleneck.
    res.writeHead(200, { "content-type": "text/event-stream" }).end([...frames(step)].join(""));
  } catch (error) {
    console.error(`mock-model: ${error.message}`);
    res.writeHead(400).end(JSON.stringify({ error: { message: error.message } }));
  }
});
server.keepAliveTimeout = 0;
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}/v1`);
