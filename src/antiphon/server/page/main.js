// Ties the call to what is on the screen. Text from the server is only ever shown as text.

import { Call, checkBrowser, fetchInfo } from "./call.js";
import { Problem } from "./problems.js";
import { Recording } from "./recording.js";
import { BLOCK_SECONDS, level } from "./sound.js";
import { Timeline } from "./timeline.js";
import { Turns } from "./turns.js";

const MAX_TEXT = 20000; // characters
const MAX_PROMPTS = 18;
const BLOCKS_A_READING = 12; // figures that change faster cannot be read
const WARNING_SECONDS = 4;
const DEAD_LEVEL = -100; // dB: no working microphone is this quiet
const LISTENING = "Listening. Go ahead.";

const element = (id) => document.getElementById(id);
const timeline = new Timeline(element("timeline"), new Turns());
let call = null;
let recording = null;
let prompts = [];
let promptRound = 0;

/** Only a change is written, or a screen reader would repeat the status. */
function show(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function showState(state, status) {
  document.body.classList.toggle("calling", state !== "idle");
  document.body.classList.toggle("live", state === "live");
  show("call", { idle: "Start call", connecting: "Cancel", live: "End call" }[state]);
  show("status", status);
}

function showProblem(problem) {
  element("problem").hidden = !problem;
  show("problem-title", problem?.message ?? "");
  show("problem-advice", problem?.advice ?? "");
}

function showInfo(info) {
  element("model").hidden = false;
  show("model-name", info.model);
  show("privacy", info.recorded ? "This server records calls." : "The server stores no audio.");
  prompts = Object.entries(info.prompts).filter(([, asks]) => asks.length);
  showPrompts();
}

/** Topics take turns, so that a model with few topics still fills the list. */
function showPrompts() {
  const all = prompts
    .flatMap(([topic, asks]) => asks.map((ask, rank) => ({ topic, ask, rank })))
    .sort((a, b) => a.rank - b.rank);
  const count = Math.min(Math.max(prompts.length, 9), MAX_PROMPTS, all.length);
  const items = Array.from({ length: count }, (_, index) => {
    const { topic, ask } = all[(promptRound * count + index) % all.length];
    const part = (tag, textContent) =>
      Object.assign(document.createElement(tag), { textContent, dir: "auto" });
    const item = document.createElement("li");
    item.append(part("small", topic), part("span", ask));
    return item;
  });
  element("prompts").replaceChildren(...items);
  element("asks").hidden = !count;
  element("more").hidden = count === all.length;
}

function showText(piece) {
  const text = element("text");
  const following = text.scrollHeight - text.scrollTop - text.clientHeight < 8;
  text.hidden = false;
  text.append(text.hasChildNodes() ? piece : piece.trimStart());
  while (text.textContent.length > MAX_TEXT) text.firstChild.remove();
  if (following) text.scrollTop = text.scrollHeight;
}

function startCall() {
  const turns = new Turns();
  let [dropped, droppedAt, hasSound] = [0, -Infinity, false];

  function live() {
    timeline.turns = turns;
    recording = new Recording();
    element("save").disabled = false;
    element("text").replaceChildren();
    element("text").hidden = true;
    showState("live", LISTENING);
  }

  function block(news) {
    recording.add(news.played, news.heard);
    turns.add(level(news.heard), level(news.played));
    timeline.update();
    hasSound ||= turns.user.at(-1) > DEAD_LEVEL;
    if (turns.count % BLOCKS_A_READING) return;

    const seconds = turns.count * BLOCK_SECONDS;
    if (news.dropped > dropped) [dropped, droppedAt] = [news.dropped, seconds];
    show("gap", turns.gap === null ? "–" : `${turns.gap.toFixed(2)} s`);
    show("lag", news.lag === null ? "–" : `${Math.round(news.lag * 1000)} ms`);
    show("dropped", `${dropped.toFixed(1)} s`);
    show(
      "time",
      `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`,
    );

    let warning = null;
    if (seconds - droppedAt < WARNING_SECONDS)
      warning = "The server or the network is falling behind.";
    else if (!hasSound && seconds > WARNING_SECONDS)
      warning = "The microphone is silent. Is it muted?";
    element("status").classList.toggle("warning", warning !== null);
    show("status", warning ?? LISTENING);
  }

  function end(problem) {
    call = null;
    showState("idle", turns.count ? "The call has ended." : "Not connected.");
    showProblem(problem);
  }

  showProblem(null);
  showState("connecting", "Connecting. Allow the microphone if asked.");
  call = new Call({ info: showInfo, live, block, text: showText, end });
  call.start();
}

function save() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(recording.wav());
  link.download = `antiphon-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.wav`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

element("call").onclick = () => (call ? call.end() : startCall());
element("save").onclick = save;
element("more").onclick = () => {
  promptRound++;
  showPrompts();
};

try {
  showInfo(await fetchInfo());
  checkBrowser();
} catch (error) {
  showProblem(Problem.from(error));
}
