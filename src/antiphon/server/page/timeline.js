// Draws both voices as they scroll past, with each response gap marked between them.

import { BLOCK_SECONDS } from "./sound.js";

const BAR_BLOCKS = 2;
const BAR_PIXELS = 3; // from one bar to the next
const BLOCK_PIXELS = BAR_PIXELS / BAR_BLOCKS;
const [QUIET, LOUD] = [-62, -10]; // dB: the levels of the lowest and the tallest bar
const MARGIN = 20;

export class Timeline {
  #scheduled = false;

  constructor(canvas, turns) {
    this.canvas = canvas;
    this.turns = turns;
    new ResizeObserver(() => this.update()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.update());
  }

  /** A hidden tab gets no animation frames, and so draws nothing. */
  update() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      this.#draw();
    });
  }

  #draw() {
    const { canvas, turns } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    const style = getComputedStyle(canvas);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const now = turns.count - (turns.count % BAR_BLOCKS);
    const x = (block) => width - MARGIN - (now - block) * BLOCK_PIXELS;
    const oldest = turns.count - turns.user.length;

    for (const [lane, centre] of [
      ["user", 0.27 * height],
      ["agent", 0.75 * height],
    ]) {
      pen.fillStyle = colour("line");
      pen.fillRect(0, Math.round(centre) - 0.5, width, 1);
      pen.fillStyle = colour(lane);
      for (
        let block = now - BAR_BLOCKS;
        block >= oldest && x(block) > -BAR_PIXELS;
        block -= BAR_BLOCKS
      ) {
        const level = Math.max(...turns[lane].slice(block - oldest, block - oldest + BAR_BLOCKS));
        const share = Math.min(Math.max((level - QUIET) / (LOUD - QUIET), 0), 1);
        const bar = Math.max(2, 0.36 * height * share ** 2);
        pen.globalAlpha = bar > 2 ? 1 : 0.35;
        pen.fillRect(x(block), Math.round(centre) - bar / 2, BAR_PIXELS - 1, bar);
      }
      pen.globalAlpha = 1;
    }

    pen.font = `600 12px ${style.fontFamily}`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    pen.fillStyle = colour("ink");
    for (const { from, to } of turns.gaps) {
      pen.globalAlpha = 0.06;
      pen.fillRect(x(from), 0, Math.max(x(to) - x(from), 1), height);
      pen.globalAlpha = 1;
      pen.fillText(
        `${((to - from) * BLOCK_SECONDS).toFixed(2)} s`,
        x((from + to) / 2),
        0.51 * height,
      );
    }
  }
}
