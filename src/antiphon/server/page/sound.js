// What the page's sound looks like, shared by the main thread and the audio thread.

export const RATE = 24000;
export const FRAME = 1920; // the samples in one step of the model
export const BLOCK = 480; // the page sends, draws and records 20 ms at a time
export const BLOCK_SECONDS = BLOCK / RATE;
export const FULL_SCALE = 32768;
export const SPEECH_LEVEL = -45; // dB: the model's silence is near -70, and its speech near -23

/** The loudness of 16-bit samples, in dB relative to full scale. */
export function level(samples) {
  let energy = 0;
  for (const sample of samples) energy += sample * sample;
  return 10 * Math.log10(energy / samples.length / FULL_SCALE ** 2 + 1e-12);
}
