import type { AppTool, Image, InvokeParams, InvokeResult } from "./wire.js";

export interface ToolContext {
  /** Aborts on an interrupt, a timeout or a lost connection. The result is then discarded. */
  signal: AbortSignal;
  sessionId: string;
  toolId: string;
}

/** A tool that the app serves itself. */
export interface Tool<Args = Record<string, unknown>> extends AppTool {
  /**
   * Gets arguments that fit input_schema, once the call has passed the gate. The model reads what it
   * returns (a string as text, anything else as JSON) or the message of what it throws.
   */
  run(args: Args, context: ToolContext): unknown;
}

/** A tool's result with pictures. */
export class WithImages {
  constructor(
    readonly value: unknown,
    readonly images: Image[],
  ) {}
}

export function declare(tools: readonly Tool[] | undefined): AppTool[] | undefined {
  return tools?.map(({ run: _, ...declaration }) => declaration);
}

export async function runTool(
  tools: readonly Tool[] | undefined,
  call: InvokeParams,
  signal: AbortSignal,
): Promise<InvokeResult> {
  const tool = tools?.find(({ name }) => name === call.name);
  if (!tool) throw new Error(`the app no longer serves ${call.name} in this session, so nothing was run`);
  const value = await tool.run(call.args as Record<string, unknown>, {
    signal,
    sessionId: call.session_id,
    toolId: call.tool_id,
  });
  return value instanceof WithImages ? { value: value.value, images: value.images } : { value };
}
