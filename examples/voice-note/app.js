import * as store from "./store.js";

const $ = (id) => document.getElementById(id);
const otherTabs = new BroadcastChannel("notes");

let notes = [];
let shown = blank(); // it is saved at its first change
let target = null; // the note that speech goes to
let recorder = { capturing: false, paused: false, muted: false };
let busy = ""; // what the recorder is in the middle of
let partial = "";
const summarising = new Set();

function blank() {
  return { id: crypto.randomUUID(), title: "", created: Date.now(), lines: [], summary: "", summarised: 0 };
}

// Drawing. What was said or typed only ever becomes text, never markup.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: "h23", timeStyle: "medium" });
const day = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
const nameOf = (note) => note.title || note.lines[0]?.text.slice(0, 60) || "Untitled";
const textOf = (note) => note.lines.map((line) => line.text).join("\n");
const isLive = (note) => (recorder.capturing || busy !== "") && note.id === target?.id;

function drawList() {
  const query = $("search").value.trim().toLowerCase();
  const found = notes.filter((note) => `${note.title} ${textOf(note)} ${note.summary}`.toLowerCase().includes(query));
  const items = found.map((note) => {
    const properties = { ariaCurrent: note.id === shown.id, className: isLive(note) ? "live" : "", onclick: () => show(note) };
    const facts = element("small", {}, `${day(note.created)} · ${count(note.lines.length, "line")}`);
    return element("li", {}, element("button", properties, element("b", {}, nameOf(note)), facts));
  });
  const none = element("li", { className: "hint" }, query ? "No note has that." : "Your notes will be listed here.");
  $("notes").replaceChildren(...(items.length ? items : [none]));
}

function drawNote() {
  const { lines, summary, summarised } = shown;
  const scroll = $("scroll");
  const isAtEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < 40;
  if (document.activeElement !== $("title")) $("title").value = shown.title;
  $("title").placeholder = nameOf({ lines });
  $("facts").textContent = `${day(shown.created)} · ${count(textOf(shown).match(/\S+/g)?.length ?? 0, "word")}`;
  $("timeline").replaceChildren(
    ...lines.map(({ at, text }) => element("li", {}, element("time", {}, clock(at)), element("span", {}, text))),
  );
  $("partial").textContent = isLive(shown) ? partial : "";
  $("blank").hidden = lines.length > 0 || $("partial").textContent !== "";
  if (isAtEnd) scroll.scrollTop = scroll.scrollHeight;

  const unsummarised = lines.length - summarised;
  $("summary").textContent = summary;
  if (summarising.has(shown.id)) $("summary-hint").textContent = "Summarising…";
  else if (!summary) $("summary-hint").textContent = "Press Summarise, and your model sums up the timeline.";
  else $("summary-hint").textContent = unsummarised ? `${count(unsummarised, "line")} came after this summary.` : "";
  $("summarise").disabled = !lines.length || summarising.has(shown.id);
  $("export").disabled = !lines.length;
  $("delete").disabled = isLive(shown) || summarising.has(shown.id) || !notes.includes(shown);
}

function drawRecorder() {
  const { capturing, paused, muted } = recorder;
  const state = !capturing ? "Ready" : paused ? "Paused" : muted ? "Muted" : "Listening";
  const elsewhere = capturing && !isLive(shown) ? ", for another note" : "";
  $("status").textContent = busy || state + elsewhere;
  $("record").textContent = capturing || busy ? "Stop" : "Record";
  $("record").className = capturing || busy ? "on" : "";
  $("pause").textContent = paused ? "Resume" : "Pause";
  $("pause").disabled = !capturing || busy !== "";
  if (state !== "Listening") drawLevel(0);
}

// The meter runs from -66 to -6 dBFS.
const percentOf = (rms) => Math.round(Math.min(Math.max((20 * Math.log10(rms) + 66) / 60, 0), 1) * 100);

function drawLevel(rms) {
  $("meter").ariaValueNow = percentOf(rms);
  $("level").style.width = `${percentOf(rms)}%`;
}

function drawTuning({ sensitivity, threshold }) {
  $("percent").value = sensitivity;
  $("mark").style.left = `${percentOf(threshold)}%`;
}

function draw() {
  drawList();
  drawNote();
  drawRecorder();
}

function show(note) {
  shown = note;
  $("title").value = note.title;
  draw();
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

// Notes

async function load() {
  notes = await store.all();
  shown = notes.find((note) => note.id === shown.id) ?? shown;
  draw();
}

async function saving(change) {
  await change;
  otherTabs.postMessage("changed");
  await load();
}

async function summarise() {
  const note = shown;
  summarising.add(note.id);
  draw();
  try {
    const { summary } = succeeded(await zero.summarize(textOf(note)));
    await saving(store.change(note, (saved) => Object.assign(saved, { summary, summarised: note.lines.length })));
  } finally {
    summarising.delete(note.id);
    draw();
  }
}

async function remove() {
  if (!confirm(`Delete “${nameOf(shown)}” for good?`)) return;
  await saving(store.remove(shown.id));
  show(notes[0] ?? blank());
}

function exportNote() {
  const summary = shown.summary ? ["## Summary", shown.summary] : [];
  const timeline = shown.lines.map(({ at, text }) => `- ${clock(at)} ${text}`).join("\n");
  const text = [`# ${nameOf(shown)}`, day(shown.created), ...summary, "## Timeline", timeline].join("\n\n");
  const href = URL.createObjectURL(new Blob([text, "\n"], { type: "text/markdown" }));
  element("a", { href, download: `${nameOf(shown)}.md` }).click();
  URL.revokeObjectURL(href);
}

// Recording

function succeeded(result) {
  if (!result.ok) throw new Error(result.error);
  return result;
}

// It returns nothing, and does not fail, if a later step has overtaken it.
async function step(doing, call) {
  busy = doing;
  draw();
  try {
    const result = await call();
    return busy === doing ? result : undefined;
  } finally {
    if (busy === doing) busy = partial = "";
    draw();
  }
}

async function toggleRecording() {
  if (recorder.capturing || busy) return step("Finishing…", zero.note.stop);
  target = shown;
  const started = await step("Starting…", () => zero.note.start(Number($("sensitivity").value)));
  if (started) succeeded(started);
}

async function tune() {
  localStorage.sensitivity = $("sensitivity").value;
  drawTuning(await zero.note.setSensitivity(Number($("sensitivity").value)));
}

function hear({ text, isPartial }) {
  partial = isPartial ? text : "";
  if (isPartial) return drawNote();
  return saving(store.change(target, (note) => note.lines.push({ at: Date.now(), text })));
}

async function start() {
  await load();
  show(notes[0] ?? shown);
  $("sensitivity").value = localStorage.sensitivity ?? (await zero.note.status()).sensitivity;
  await tune();
  const [voice, chat] = await Promise.all([zero.voice.providers(), zero.chat.status()]);
  $("engines").textContent = `Speech by ${voice.stt} · ${chat.available ? `summaries by ${chat.detail}` : "no model for summaries"}`;
}

addEventListener("unhandledrejection", ({ reason }) => complain(reason.message));
addEventListener("beforeunload", (event) => recorder.capturing && event.preventDefault());
addEventListener("click", ({ target }) => target.closest("button") && complain(""), { capture: true });
otherTabs.onmessage = load;

$("new").onclick = () => show(blank());
$("search").oninput = drawList;
$("title").oninput = ({ target: { value } }) => saving(store.change(shown, (note) => (note.title = value)));
$("export").onclick = exportNote;
$("delete").onclick = remove;
$("record").onclick = toggleRecording;
$("pause").onclick = () => (recorder.paused ? step("Resuming…", zero.note.resume) : zero.note.pause());
$("sensitivity").oninput = tune;
$("summarise").onclick = summarise;

zero.note.onTranscript(hear);
zero.note.onAmplitude(({ rms }) => drawLevel(rms));
zero.note.onSpeaking(({ speaking }) => $("meter").classList.toggle("speaking", speaking));
zero.note.onError(({ message }) => complain(message));
zero.note.onState((state) => {
  if (recorder.muted && !state.muted) complain("");
  recorder = state;
  draw();
});
start();
