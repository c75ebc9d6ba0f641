// The call as a stereo WAV, left the model and right the user. It never leaves the browser.

import { BLOCK_SECONDS, RATE } from "./sound.js";

const PART_SECONDS = 10;
const KEPT_SECONDS = 30 * 60; // 173 MB
const SAMPLE_BYTES = 4; // both channels

export class Recording {
  #parts = []; // blobs, which a browser may keep on disk
  #blocks = [];

  add(agent, user) {
    const pair = (_, index) => (index % 2 ? user : agent)[index >> 1];
    this.#blocks.push(Int16Array.from({ length: 2 * agent.length }, pair));
    if (this.#blocks.length * BLOCK_SECONDS >= PART_SECONDS) {
      this.#parts = [...this.#parts, new Blob(this.#blocks)].slice(-KEPT_SECONDS / PART_SECONDS);
      this.#blocks = [];
    }
  }

  wav() {
    const sound = new Blob([...this.#parts, ...this.#blocks]);
    const [long, short] = [(...n) => Uint32Array.of(...n), (...n) => Uint16Array.of(...n)];
    const format = [short(1, 2), long(RATE, RATE * SAMPLE_BYTES), short(SAMPLE_BYTES, 16)];
    const header = ["RIFF", long(36 + sound.size), "WAVEfmt ", long(16), ...format];
    return new Blob([...header, "data", long(sound.size), sound], { type: "audio/wav" });
  }
}
