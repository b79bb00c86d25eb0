// Clocks, polling and medians.
import { setTimeout as sleep } from "node:timers/promises";

export async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Polls until the probe returns something truthy; undefined after `limit` ms. */
export async function until(probe, limit, interval = 1) {
  for (const end = performance.now() + limit; performance.now() < end; await sleep(interval)) {
    const value = probe();
    if (value) return value;
  }
}

export function deadline(promise, limit) {
  const expiry = sleep(limit, null, { ref: false }).then(() => {
    throw new Error(`no result after ${limit} ms`);
  });
  return Promise.race([promise, expiry]);
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
