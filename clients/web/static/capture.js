// An audio worklet, which a page can load only as a file of its own. It gathers 16-bit samples at the rate asked for,
// says when sound first flows, and answers any message with all that it has.
class Capture extends AudioWorkletProcessor {
  #rate;
  #samples;
  #length = 0;
  #sum = 0;
  #count = 0;
  #phase = 0;

  constructor({ processorOptions: { rate, maxSeconds } }) {
    super();
    this.#rate = rate;
    this.#samples = new Int16Array(Math.floor(rate * maxSeconds));
    this.port.onmessage = () => {
      const { buffer } = this.#samples.slice(0, this.#length);
      this.port.postMessage(buffer, [buffer]);
    };
  }

  process([[input = []]]) {
    if (input.length && !this.#length) this.port.postMessage("flowing");
    for (const sample of input) {
      this.#sum += sample;
      this.#count++;
      this.#phase += this.#rate;
      if (this.#phase < sampleRate) continue;
      const mean = Math.max(-1, Math.min(1, this.#sum / this.#count));
      for (; this.#phase >= sampleRate; this.#phase -= sampleRate) {
        if (this.#length < this.#samples.length) this.#samples[this.#length++] = mean * 0x7fff;
      }
      this.#sum = this.#count = 0;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
