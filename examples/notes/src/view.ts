import type { Session, wire } from "@sidecar/sdk";

/** A model wrote much of this text, so its control characters must not reach the terminal. */
export function print(text: string): void {
  process.stdout.write(text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD"));
}

/** The app's own words for a request, made from its data. */
function card(request: wire.Prompt): string {
  const { title, text } = request.args as { title: string; text?: string };
  const destroys = request.effects.some(({ kind }) => kind === "delete");
  const question = `${destroys ? "Delete" : "Create"} the note ${JSON.stringify(title)}${destroys ? " for good" : ""}?`;
  const preview = text?.split("\n").map((line) => `  | ${line}\n`) ?? [];
  return `\n${question}\n${preview.join("")}y allows it; anything else refuses, and the assistant reads it.\n`;
}

export function show(session: Session): void {
  session.on("message.delta", ({ payload }) => print(payload.text));
  session.on("message.complete", ({ payload }) => print(`${payload.failure_reason ?? ""}\n`));
  let shown: string | undefined;
  session.subscribe(({ requests: [request] }) => {
    if (request && request.prompt_id !== shown) print(card(request));
    shown = request?.prompt_id;
  });
}
