/** Every failure of this package. Branch on `reason` and show `message`. */
export class SidecarError extends Error {
  override name = "SidecarError";

  constructor(
    /** One of the host's reasons, or disconnected, closed, unauthorized, forbidden or start_failed. */
    readonly reason: string,
    message: string,
    /** The param at fault, with invalid_params. */
    readonly field?: string,
  ) {
    super(message);
  }
}

export function hasReason(error: unknown, ...reasons: string[]): boolean {
  return error instanceof SidecarError && reasons.includes(error.reason);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
