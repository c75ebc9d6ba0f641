// The audio thread. One sample is played for each one heard, so both voices share a timeline.

import { Playout } from "./playout.js";
import { Resampler } from "./resampler.js";
import { BLOCK, FRAME, FULL_SCALE, RATE } from "./sound.js";

class Duplex extends AudioWorkletProcessor {
  constructor() {
    super();
    this.fromMicrophone = new Resampler(sampleRate, RATE);
    this.toSpeaker = new Resampler(RATE, sampleRate);
    this.playout = new Playout();
    this.ready = []; // for the speaker: the resamplers may run a sample ahead of it
    this.heard = new Int16Array(BLOCK);
    this.played = new Int16Array(BLOCK);
    this.samples = 0;
    this.lag = null;
    this.port.onmessage = ({ data: { frame, number } }) => {
      this.playout.add(frame);
      // With no lag, the reply to frame n would have finished playing at the end of frame n + 1.
      this.lag = (this.samples + this.playout.waiting - (number + 2) * FRAME) / RATE;
    };
  }

  play = (sample) => this.ready.push(sample);

  exchange = (sample) => {
    const at = this.samples++ % BLOCK;
    this.heard[at] = Math.min(
      Math.max(Math.round(sample * FULL_SCALE), -FULL_SCALE),
      FULL_SCALE - 1,
    );
    this.played[at] = this.playout.next();
    this.toSpeaker.push(this.played[at] / FULL_SCALE, this.play);
    if (at === BLOCK - 1) {
      const { heard, played, lag } = this;
      this.port.postMessage({ heard, played, lag, dropped: this.playout.dropped / RATE });
    }
  };

  process([[microphone]], [[speaker]]) {
    for (let index = 0; index < speaker.length; index++) {
      this.fromMicrophone.push(microphone?.[index] ?? 0, this.exchange);
      speaker[index] = this.ready.shift() ?? 0;
    }
    return true;
  }
}

registerProcessor("duplex", Duplex);
