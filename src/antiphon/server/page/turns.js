// The recent loudness of both voices, and the gaps between a question and its answer.
// This only feeds the display: the model decides by itself when to speak.

import { BLOCK_SECONDS, SPEECH_LEVEL } from "./sound.js";

const blocks = (seconds) => Math.round(seconds / BLOCK_SECONDS);
const KEPT = blocks(30);
const ROOM = blocks(5); // the room's level is the quietest in this long
const ABOVE_ROOM = 15; // dB
const BELOW_VOICE = 28; // dB: what is fainter than this after a word is its echo
const QUIETEST_VOICE = -55; // dB
const NEW_TURN = blocks(0.4); // the model's silence before it counts as starting again
const LONGEST_GAP = blocks(4);

export class Turns {
  count = 0; // blocks so far
  user = []; // dB, for the last blocks
  agent = [];
  gaps = []; // {from, to}, in blocks
  gap = null; // the last, in seconds
  #agentEnd = -Infinity;
  #agentStart = -Infinity;

  add(user, agent) {
    if (agent > SPEECH_LEVEL) {
      if (this.count - this.#agentEnd >= NEW_TURN) this.#startTurn();
      this.#agentEnd = this.count + 1;
    }
    this.count++;
    this.user.push(user);
    this.agent.push(agent);
    if (this.user.length > KEPT) {
      this.user.shift();
      this.agent.shift();
    }
  }

  #startTurn() {
    const recent = this.user.slice(-ROOM);
    const [room, voice] = [Math.min(...recent), Math.max(...recent)];
    const threshold = Math.max(room + ABOVE_ROOM, voice - BELOW_VOICE, QUIETEST_VOICE);
    const last = recent.findLastIndex((level) => level > threshold);
    const pause = recent.length - 1 - last;
    const from = this.count - pause;
    if (last >= 0 && pause <= LONGEST_GAP && from > this.#agentStart) {
      this.gaps = [
        ...this.gaps.filter(({ to }) => to > this.count - KEPT),
        { from, to: this.count },
      ];
      this.gap = pause * BLOCK_SECONDS;
    }
    this.#agentStart = this.count;
  }
}
