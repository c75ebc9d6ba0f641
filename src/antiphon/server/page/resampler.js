// Between the sound card's rate and the model's. Firefox cannot do this for a microphone.

const TAPS = 48;
const PHASES = 256; // the positions between two samples for which a filter is made

export class Resampler {
  constructor(from, to) {
    this.step = from / to;
    this.position = 0; // of the next output, in input samples after the middle of the past
    this.past = new Float32Array(2 * TAPS); // a ring written twice, so that it reads straight
    this.oldest = 0;
    const cutoff = 0.92 * Math.min(1, to / from);
    this.filters = Array.from({ length: PHASES }, (_, phase) =>
      Float32Array.from({ length: TAPS }, (_, tap) => {
        const x = Math.PI * (tap - (TAPS / 2 - 1) - phase / PHASES);
        const hann = Math.cos(x / TAPS) ** 2;
        return hann * (x ? Math.sin(cutoff * x) / x : cutoff);
      }),
    );
  }

  /** Take one sample, and call `emit` with each one that it completes. */
  push(sample, emit) {
    this.past[this.oldest] = this.past[this.oldest + TAPS] = sample;
    this.oldest = (this.oldest + 1) % TAPS;
    for (; this.position < 1; this.position += this.step) {
      const filter = this.filters[Math.floor(this.position * PHASES)];
      let sum = 0;
      for (let tap = 0; tap < TAPS; tap++) sum += filter[tap] * this.past[this.oldest + tap];
      emit(sum);
    }
    this.position -= 1;
  }
}
