// One call: the microphone, the socket and the speaker.

import { Problem } from "./problems.js";
import { BLOCK, FRAME, RATE } from "./sound.js";

const [HANDSHAKE, AUDIO, TEXT, METADATA, ERROR] = [0, 1, 2, 4, 5];
const CLOSE_CODES = { 1001: "stopped", 1013: "full" };
const SILENT_SERVER_MS = 10000; // the server sends something at least every 4 s
const MAX_UNSENT_BYTES = 0.4 * 2 * RATE; // 0.4 s: beyond it the network is not keeping up

/** The page's own query goes with every request: it holds the token and any sampling options. */
function address(path) {
  return new URL(path + location.search, location.href);
}

export async function fetchInfo() {
  const signal = AbortSignal.timeout(SILENT_SERVER_MS);
  const response = await fetch(address("api/info"), { signal }).catch(() => null);
  if (response?.ok) return response.json();
  throw new Problem({ 401: "token", 403: "refused" }[response?.status] ?? "unreachable");
}

export function checkBrowser() {
  if (!isSecureContext) throw new Problem("insecure");
  if (!navigator.mediaDevices || !window.AudioWorkletNode) throw new Problem("unsupported");
}

export class Call {
  #ended = false;
  #framesReceived = 0;
  #framesDropped = 0; // by the server
  #framesUnsent = 0;

  /** `on` has info(facts), live(), block({heard, played, lag, dropped}), text(piece), end(problem). */
  constructor(on) {
    this.on = on;
  }

  async start() {
    try {
      checkBrowser();
      // Made before any waiting: Safari plays sound only if a click has just asked for it.
      this.context = new AudioContext({ latencyHint: "interactive" });
      this.on.info(await fetchInfo());
      if (this.#ended) return;
      // Noise suppression stays off because it eats the quiet ends of words.
      const audio = { echoCancellation: true, noiseSuppression: false, channelCount: 1 };
      this.microphone = await navigator.mediaDevices.getUserMedia({ audio });
      if (this.#ended) return this.#release();
      this.microphone.getTracks()[0].onended = () => this.end(new Problem("unplugged"));
      await this.context.audioWorklet.addModule("worklet.js");
      await this.context.resume();
      if (!this.#ended) this.#connect();
    } catch (error) {
      this.end(Problem.from(error));
    }
  }

  end(problem) {
    if (this.#ended) return;
    this.#ended = true;
    this.#release();
    this.on.end(problem);
  }

  #release() {
    clearTimeout(this.watchdog);
    this.socket?.close(1000);
    this.microphone?.getTracks().forEach((track) => track.stop());
    if (this.context?.state !== "closed") this.context?.close();
  }

  #connect() {
    const url = address("api/chat");
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("format", "pcm");
    this.socket = new WebSocket(url);
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = ({ data }) =>
      this.#receive(new Uint8Array(data, 0, 1)[0], data.slice(1));
    this.socket.onclose = ({ code }) => {
      if (this.reason === undefined) this.end(new Problem(this.node ? "lost" : "refused"));
      else if (code in CLOSE_CODES) this.end(new Problem(CLOSE_CODES[code]));
      else this.end(new Problem("ended", this.reason));
    };
    this.#expectMessage();
  }

  /** A dead network closes nothing, so its silence is the only sign. */
  #expectMessage() {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.end(new Problem("lost")), SILENT_SERVER_MS);
  }

  #receive(kind, payload) {
    this.#expectMessage();
    const text = () => new TextDecoder().decode(payload);
    if (kind === HANDSHAKE) {
      this.#goLive();
    } else if (kind === AUDIO) {
      const number = this.#framesReceived++ + this.#framesDropped + this.#framesUnsent;
      this.node.port.postMessage({ frame: new Int16Array(payload), number }, [payload]);
    } else if (kind === TEXT) {
      this.on.text(text());
    } else if (kind === METADATA) {
      this.#framesDropped = JSON.parse(text()).dropped;
    } else if (kind === ERROR) {
      this.reason = text();
    }
  }

  #goLive() {
    const mono = { channelCount: 1, channelCountMode: "explicit", outputChannelCount: [1] };
    this.node = new AudioWorkletNode(this.context, "duplex", mono);
    this.node.port.onmessage = ({ data }) => this.#send(data);
    this.source = this.context.createMediaStreamSource(this.microphone);
    this.source.connect(this.node).connect(this.context.destination);
    this.on.live();
  }

  #send(block) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    if (this.socket.bufferedAmount > MAX_UNSENT_BYTES) this.#framesUnsent += BLOCK / FRAME;
    else this.socket.send(Uint8Array.of(AUDIO, ...new Uint8Array(block.heard.buffer)));
    const lost = ((this.#framesDropped + this.#framesUnsent) * FRAME) / RATE;
    this.on.block({ ...block, dropped: block.dropped + lost });
  }
}
