// The model's frames, waiting to be played: enough to ride out jitter, and never a backlog.

import { FRAME, RATE, SPEECH_LEVEL, level } from "./sound.js";

const MIN_MARGIN = 0.04 * RATE;
const MAX_MARGIN = 0.12 * RATE;
const MARGIN_RISE = 0.02 * RATE; // for each frame of speech that came too late
const MARGIN_FALL = 2; // samples for each that did not: 20 ms in 20 s
const MAX_WAITING = 0.32 * RATE;
const SILENCE_LEVEL = SPEECH_LEVEL - 10;

export class Playout {
  constructor() {
    this.ring = new Int16Array(MAX_WAITING + FRAME);
    this.read = this.written = 0;
    this.margin = MIN_MARGIN; // what should still be waiting when a frame arrives
    this.silentFrames = Infinity;
    this.dropped = 0; // samples
  }

  get waiting() {
    return this.written - this.read;
  }

  add(frame) {
    const late = this.waiting === 0 && this.silentFrames === 0;
    this.margin += late ? MARGIN_RISE : -MARGIN_FALL;
    this.margin = Math.min(Math.max(this.margin, MIN_MARGIN), MAX_MARGIN);
    this.silentFrames = level(frame) < SILENCE_LEVEL ? this.silentFrames + 1 : 0;

    // Nobody hears a silence grow or shrink, so that is where the margin is restored.
    const surplus = this.silentFrames > 1 ? this.waiting - this.margin : 0;
    for (let index = surplus; index < frame.length; index++) {
      this.ring[this.written++ % this.ring.length] = index < 0 ? 0 : frame[index];
    }
    const excess = Math.max(this.waiting - MAX_WAITING, 0);
    this.read += excess;
    this.dropped += excess;
  }

  next() {
    return this.waiting ? this.ring[this.read++ % this.ring.length] : 0;
  }
}
