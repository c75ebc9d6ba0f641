// Everything that can stop a call, and what the user can do about it.

const MESSAGES = {
  insecure: [
    "This address is not secure",
    "Browsers give the microphone only to localhost and to HTTPS. Open the page on the server's " +
      "own machine, or start the server with --cert.",
  ],
  unsupported: [
    "This browser cannot hold a call",
    "Use a current Chrome, Edge, Firefox or Safari.",
  ],
  denied: [
    "Microphone permission was denied",
    "Allow the microphone in this site's settings, beside the address bar, and start again.",
  ],
  missing: ["No microphone was found", "Connect one and start again."],
  busy: [
    "The microphone could not be opened",
    "Close any other program that uses it, check the system's privacy settings and start again.",
  ],
  unplugged: ["The microphone was disconnected", "Connect it and start again."],
  token: ["This server needs its token", "Open the whole address that the server printed."],
  refused: [
    "The server did not take the call",
    "Check that it is running. Behind a proxy, it needs --allow-origin with this page's address.",
  ],
  unreachable: ["The server cannot be reached", "Check that antiphon talk is still running."],
  full: ["The server is full", "Every line is taken. Try again when someone has hung up."],
  stopped: ["The server was stopped", "Run antiphon talk again, then start a new call."],
  lost: ["The connection was lost", "Check the network and the server, then start a new call."],
  ended: ["The server ended the call", ""],
  unexpected: ["The call could not be started", ""],
};

const MICROPHONE_ERRORS = {
  NotAllowedError: "denied",
  SecurityError: "denied",
  NotFoundError: "missing",
  OverconstrainedError: "missing",
  NotReadableError: "busy",
  AbortError: "busy",
};

export class Problem extends Error {
  constructor(kind, detail) {
    const [title, advice] = MESSAGES[kind];
    super(title);
    this.advice = detail ?? advice;
  }

  static from(error) {
    if (error instanceof Problem) return error;
    const kind = MICROPHONE_ERRORS[error.name];
    return kind ? new Problem(kind) : new Problem("unexpected", error.message);
  }
}
