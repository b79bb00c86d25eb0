import type { Capture } from "@sidecar/sdk/browser";
import { reasonOf } from "./dom.js";

const RATE = 16000;
const WAV_HEADER = 44;

const DENIED =
  "The browser may not use the microphone. Allow it for this page, beside the address, and in the system's settings.";
const BUSY = "The microphone is busy or does not start. Close the program that holds it, and try again.";
const REFUSALS: Record<string, string> = {
  NotAllowedError: DENIED,
  SecurityError: DENIED,
  NotFoundError: "The browser finds no microphone. Connect one, and try again.",
  NotReadableError: BUSY,
  AbortError: BUSY,
};

/** Captures the browser's microphone as 16 kHz mono WAV. The samples are made as they come, so finishing only copies them. */
export async function openMicrophone(maxSeconds: number, signal: AbortSignal): Promise<Capture> {
  if (!navigator.mediaDevices) throw new Error("A browser records only on localhost or over HTTPS. Open the page there.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The microphone did not open: ${reasonOf(error)}`);
  });
  const release = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  // The browser may have asked for permission for longer than the recording was wanted.
  if (signal.aborted) release();
  signal.throwIfAborted();
  signal.addEventListener("abort", release);
  // At the device's own rate, since not every browser connects a microphone to a context with another.
  const context = new AudioContext();
  signal.addEventListener("abort", () => context.close());
  await context.audioWorklet.addModule("/static/capture.js");
  const gatherer = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { rate: RATE, maxSeconds },
  });
  const answer = <T>() =>
    new Promise<T | undefined>((resolve) => {
      gatherer.port.onmessage = ({ data }) => resolve(data);
      signal.addEventListener("abort", () => resolve(undefined));
    });
  const withinRate = new BiquadFilterNode(context, { type: "lowpass", frequency: Math.min(RATE, context.sampleRate) * 0.45 });
  context.createMediaStreamSource(stream).connect(withinRate).connect(gatherer);
  await answer();
  return {
    async finish() {
      gatherer.port.postMessage("finish");
      release();
      return base64(wav((await answer<ArrayBuffer>()) ?? new ArrayBuffer(0)));
    },
  };
}

function wav(samples: ArrayBuffer): Uint8Array {
  const file = new Uint8Array(WAV_HEADER + samples.byteLength);
  const view = new DataView(file.buffer);
  file.set(new TextEncoder().encode("RIFF....WAVEfmt ....................data"));
  view.setUint32(4, file.length - 8, true);
  view.setUint32(16, 16, true); // the size of the format
  view.setUint16(20, 1, true); // PCM
  view.setUint16(22, 1, true); // channels
  view.setUint32(24, RATE, true);
  view.setUint32(28, RATE * 2, true); // bytes a second
  view.setUint16(32, 2, true); // bytes a frame
  view.setUint16(34, 16, true); // bits a sample
  view.setUint32(40, samples.byteLength, true);
  file.set(new Uint8Array(samples), WAV_HEADER);
  return file;
}

function base64(bytes: Uint8Array & { toBase64?(): string }): string {
  if (bytes.toBase64) return bytes.toBase64();
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}
