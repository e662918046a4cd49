// window.zero, over a WebSocket to the zerotui that served this script. Every page of a plugin gets it.
(() => {
  "use strict";
  if (window.zero) return;

  const address = new URL("../bridge", document.currentScript.src).href.replace(/^http/, "ws");
  const CUT_OFF = "zerotui no longer serves this page. Open the plugin again.";
  const MAX_BYTES = 8 << 20;
  const waiting = new Map();
  const listeners = new Map();
  let link = null;
  let calls = 0;

  function on(channel, listener) {
    if (!listeners.has(channel)) listeners.set(channel, new Set());
    listeners.get(channel).add(listener);
    return () => listeners.get(channel).delete(listener);
  }

  function announce(channel, data) {
    for (const listener of [...(listeners.get(channel) ?? [])]) {
      try {
        listener(data);
      } catch (error) {
        reportError(error);
      }
    }
  }

  function receive({ data }) {
    const message = JSON.parse(data);
    if (message.op === "event") return announce(message.channel, message.data);
    const call = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.ok) call?.resolve(message.result);
    else call?.reject(new Error(message.error));
  }

  function connect() {
    const socket = new WebSocket(address);
    const opened = new Promise((resolve) => (socket.onopen = resolve));
    socket.onmessage = receive;
    socket.onclose = ({ reason }) => {
      const message = reason || CUT_OFF;
      link = null;
      for (const call of waiting.values()) call.reject(new Error(message));
      waiting.clear();
      announce("closed", { message });
    };
    return { socket, opened };
  }

  function invoke(op, args) {
    return new Promise((resolve, reject) => {
      const id = ++calls;
      const text = JSON.stringify({ id, op, args: args ?? {} });
      if (new Blob([text]).size > MAX_BYTES) throw new Error("A call may have 8 MB. Send less at a time.");
      const { socket, opened } = (link ??= connect());
      waiting.set(id, { resolve, reject });
      opened.then(() => socket.send(text));
    });
  }

  async function stream(text, onToken) {
    const streamId = crypto.randomUUID();
    const off = on("chat.token", (piece) => piece.streamId === streamId && onToken?.(piece.token));
    const outcome = await invoke("chat.stream", { text, streamId }).finally(off);
    if (!outcome.ok) throw new Error(outcome.error);
    return outcome;
  }

  const calling = (op) => () => invoke(op);
  const hearing = (channel) => (listener) => on(channel, listener);

  // AgentZero's own families. Their calls reject with the reason, and their events never come.
  const absent = (path) =>
    new Proxy(() => {}, {
      get: (_, name) => (typeof name === "symbol" || name === "then" ? undefined : absent(`${path}.${name}`)),
      apply: () => (/\.on[A-Z]\w*$/.test(path) ? () => false : invoke(path)),
    });

  window.zero = {
    invoke,
    on,
    version: calling("version"),
    summarize: (text, maxChars) => invoke("summarize", { text, maxChars }),
    voice: {
      providers: calling("voice.providers"),
      speak: (text) => invoke("tts.speak", { text }),
      stop: calling("tts.stop"),
    },
    chat: {
      status: calling("chat.status"),
      send: (text) => invoke("chat.send", { text }),
      stream,
      reset: calling("chat.reset"),
    },
    note: {
      start: (options) => invoke("note.start", typeof options === "object" ? options : { sensitivity: options }),
      stop: calling("note.stop"),
      pause: calling("note.pause"),
      resume: calling("note.resume"),
      setSensitivity: (value) => invoke("note.set-sensitivity", { value }),
      status: calling("note.status"),
      onTranscript: hearing("note.transcript"),
      onUtteranceStart: hearing("note.utterance-start"),
      onUtteranceEnd: hearing("note.utterance-end"),
      onError: hearing("note.error"),
      onAmplitude: hearing("note.amplitude"),
      onSpeaking: hearing("note.speaking"),
      onState: hearing("note.state"),
    },
    music: {
      start: (options) => invoke("music.start", options),
      stop: calling("music.stop"),
      status: calling("music.status"),
      onTick: hearing("music.tick"),
      onAmplitude: hearing("music.amplitude"),
      onSpectrum: hearing("music.spectrum"),
      onError: hearing("music.error"),
    },
    panes: {
      list: calling("panes.list"),
      read: (target, lines) => invoke("panes.read", { target, lines }),
      send: (target, text) => invoke("panes.send", { target, text }),
      ask: (target, text, timeout) => invoke("panes.ask", { target, text, timeout }),
      onState: hearing("panes.state"),
    },
    ...Object.fromEntries(["vision", "mp3", "tokens", "youtube", "llm"].map((name) => [name, absent(name)])),
  };

  // A page that knows nothing of grants would seem to hang, so the bridge says what it waits for.
  const notices = new Map();
  on("grant.wait", ({ grant, message }) => {
    notices.get(grant)?.remove();
    if (!message) return;
    const notice = Object.assign(document.createElement("div"), { textContent: message, role: "alert" });
    notice.style.cssText = `all: initial; position: fixed; z-index: 2147483647; inset: auto 0 0; padding: 12px;
      font: 15px system-ui, sans-serif; text-align: center; color: #1c1917; background: #fcd34d`;
    notices.set(grant, document.documentElement.appendChild(notice));
  });

  // The server cannot say that a recording has ended with it.
  let recording = { capturing: false };
  on("note.state", (state) => (recording = state));
  on("closed", (cause) => {
    if (!recording.capturing) return;
    announce("note.error", cause);
    announce("note.state", { ...recording, capturing: false, paused: false });
  });

  // A page that is kept for the Back button must not keep the microphone.
  addEventListener("pagehide", () => link?.socket.close());
  link = connect();
})();
