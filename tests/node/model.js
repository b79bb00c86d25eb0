import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A scripted chat-completions server. When the script runs out, it says "done". */
export async function startModel() {
  const replies = [];
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const body = await json(request).catch(() => undefined);
    if (!body) return; // the host was killed
    requests.push({ ...body, authorization: request.headers.authorization });
    const chunk = (choice, usage) => response.write(`data: ${JSON.stringify({ choices: [choice], usage })}\n\n`);
    response.setHeader("content-type", "text/event-stream");
    let finish_reason = "stop";
    for (const step of replies.shift() ?? ["done"]) {
      const value = await step;
      if (value?.status) return response.writeHead(value.status).end(JSON.stringify({ error: { message: value.message } }));
      if (value?.tool_calls) finish_reason = "tool_calls";
      if (value) chunk({ delta: typeof value === "string" ? { content: value } : value });
    }
    chunk({ delta: {}, finish_reason }, { prompt_tokens: 10, completion_tokens: 2 });
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    /** Each reply is a list of steps: text, a delta, {status, message}, or a promise to wait for. */
    script: (...more) => replies.push(...more),
    close: () => server.close().closeAllConnections(),
  };
}

let calls = 0;

export function call(name, args, index = 0) {
  return { tool_calls: [{ index, id: `c${++calls}`, function: { name, arguments: JSON.stringify(args) } }] };
}

/** A step that holds the reply until `open()`. */
export function gate() {
  let open;
  const promise = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(promise, { open });
}
