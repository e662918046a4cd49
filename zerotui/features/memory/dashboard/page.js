"use strict";
// Stored text only ever becomes a text node.

const token = new URLSearchParams(location.search).get("token");

async function load(view, query = "") {
  const response = await fetch(`/api/${view}?${new URLSearchParams({ q: query })}`, { headers: { "X-Token": token } });
  if (response.ok) return response.json();
  throw new Error(response.status === 400 ? (await response.json()).error : await response.text());
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const muted = (text) => html("p", { class: "muted" }, text);
const worded = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function table(columns, rows, whenEmpty) {
  if (!rows.length) return muted(whenEmpty);
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, worded(cell))));
  return html("table", {}, line("th", columns), rows.map((row) => line("td", row)));
}

function facts(pairs) {
  const shown = pairs.map(([name, value]) => [name, Array.isArray(value) ? value.join(", ") : value]);
  const pair = ([name, value]) => [html("dt", {}, name.replaceAll("_", " ")), html("dd", {}, worded(value))];
  return html("dl", {}, shown.filter(([, value]) => value).flatMap(pair));
}

// Only the latest request for a place is shown in it.
async function showIn(place, make) {
  const mine = (place.turn = Symbol());
  let nodes;
  try {
    nodes = await make();
  } catch (error) {
    nodes = html("p", { class: "error", role: "alert" }, error.message);
  }
  if (place.turn === mine) place.replaceChildren(...[nodes].flat());
}

function folded(cells, make) {
  const body = html("div", {});
  const node = html("details", {}, html("summary", {}, cells.map((cell) => html("span", {}, cell))), body);
  node.addEventListener("toggle", () => node.open && showIn(body, make));
  return node;
}

async function overview() {
  const [health, reviews, cycles] = await Promise.all([load("overview"), load("reviews"), load("cycles")]);
  const total = (numbers = {}) => Object.values(numbers).reduce((sum, each) => sum + each, 0);
  const figures = {
    "can be recalled": health.memories?.recallable ?? 0,
    "wait for review": reviews.length,
    runs: total(health.observations),
    "indexed sections": health.notes?.section ?? 0,
    cycles: total(health.cycles),
  };
  const card = ([name, number]) => html("div", {}, html("b", {}, number.toLocaleString()), name);
  return [
    html("div", { class: "cards" }, Object.entries(figures).map(card)),
    ...health.problems.map((problem) => html("p", { class: "error" }, problem)),
    html("h2", {}, "Waiting for you in the inbox"),
    table(
      ["id", "kind", "from", "about", "approving would"],
      reviews.map((each) => [each.id, each.kind, each.source, each.title, each.effect]),
      "Nothing waits for review.",
    ),
    html("h2", {}, "This project's cycles"),
    table(
      ["id", "plan", "expected", "verdict"],
      cycles.map((each) => [each.id, each.title, each.expected.join("\n"), each.verdict ?? `next: ${each.next}`]),
      "There is none. Start one with zerotui pdsa plan.",
    ),
    html("h2", {}, health.enabled ? "Who gets lessons" : "Memory is off. With it on:"),
    facts(Object.entries(health.hosts)),
  ];
}

async function memory() {
  const all = await load("memories");
  if (!all.length) return muted("Nothing is remembered yet. Try zerotui memory add TEXT.");
  const detail = (id) => async () => {
    const { history, memory_id, title, own_title, body, ...rest } = await load("memory", id);
    const decisions = history.map((each) => [each.at.slice(0, 10), `${each.question}: ${each.choice}. ${each.basis}`]);
    return facts([["lesson", body], ...Object.entries(rest), ...decisions]);
  };
  const rows = all.map((each) => folded([each.id, each.type, each.status, each.title], detail(each.id)));
  const filter = html("input", { type: "search", placeholder: `Filter the newest ${all.length}`, "aria-label": "Filter" });
  filter.addEventListener("input", () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    all.forEach((each, index) => {
      const text = [each.id, each.type, each.status, each.scope, each.title, each.body, each.tags].join(" ").toLowerCase();
      rows[index].hidden = !words.every((word) => text.includes(word));
    });
  });
  return [filter, ...rows];
}

async function transcripts() {
  const [turns, conversations] = await Promise.all([load("turns"), load("conversations")]);
  const messages = (id) => async () => facts((await load("conversation", id)).map((each) => [each.role, each.text]));
  const turn = (each) =>
    folded([each.id, each.host, each.ended_at ? each.outcome : "open", each.asked], () => facts(Object.entries(each)));
  return [
    html("h2", {}, "The assistant's conversations"),
    ...conversations.map((each) => folded([each.id, `${each.turns} turns`, each.title], messages(each.id))),
    ...(conversations.length ? [] : [muted("There is none. Start one with zerotui assistant chat.")]),
    html("h2", {}, "The latest runs of every agent"),
    ...(turns.length ? turns.map(turn) : [muted("No agent has had a prompt yet.")]),
  ];
}

// Nodes push each other away and edges pull. It starts from a spiral, so the same graph gets the same picture.
function layOut(nodes, edges) {
  const REST = 110;
  const STEPS = 250;
  nodes.forEach((node, index) => {
    const radius = 30 * Math.sqrt(index + 1);
    Object.assign(node, { x: radius * Math.cos(index * 2.4), y: radius * Math.sin(index * 2.4) });
  });
  const push = (a, b, strength) => {
    const [x, y] = [a.x - b.x, a.y - b.y];
    const share = strength(Math.hypot(x, y) || 1);
    a.dx += x * share, a.dy += y * share, b.dx -= x * share, b.dy -= y * share;
  };
  for (let step = STEPS; step > 0; step--) {
    for (const node of nodes) Object.assign(node, { dx: -node.x * 0.9, dy: -node.y * 2.6 });
    for (let a = 0; a < nodes.length; a++) {
      for (let b = 0; b < a; b++) push(nodes[a], nodes[b], (distance) => (REST / distance) ** 2);
    }
    for (const edge of edges) push(edge.from, edge.to, (distance) => (-2.5 * distance) / REST);
    for (const node of nodes) {
      const share = Math.min(1, (40 * step) / STEPS / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * share, node.y += node.dy * share;
    }
  }
}

async function graph() {
  const { nodes, edges } = await load("graph");
  if (!nodes.length) return muted("There is nothing to draw yet.");
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const links = edges.map((edge) => ({ ...edge, from: byId.get(edge.start), to: byId.get(edge.end) }));
  layOut(nodes, links);
  const about = muted("Point at a node for its edges.");
  for (const link of links) {
    link.shape = svg("line", { x1: link.from.x, y1: link.from.y, x2: link.to.x, y2: link.to.y });
  }
  const focus = (node) => {
    const own = links.filter((link) => link.from === node || link.to === node);
    const near = new Set([node, ...own, ...own.flatMap((link) => [link.from, link.to])]);
    for (const each of [...nodes, ...links]) each.shape.classList.toggle("faded", Boolean(node) && !near.has(each));
    const ways = own.map((link) => (link.from === node ? `${link.kind} → ${link.end}` : `${link.kind} ← ${link.start}`));
    if (node) about.textContent = [`${node.id}: ${node.label}`, ...ways].join(" · ");
  };
  for (const node of nodes) {
    const label = node.label.length > 26 ? `${node.label.slice(0, 25)}…` : node.label;
    const isLarge = node.kind === "Memory" || node.kind === "Cycle";
    const circle = svg("circle", { r: isLarge ? 10 : 6 });
    const place = { class: node.kind, transform: `translate(${node.x} ${node.y})`, tabindex: 0 };
    node.shape = svg("g", place, circle, svg("text", { y: isLarge ? 25 : -11 }, label));
    for (const event of ["pointerenter", "focus"]) node.shape.addEventListener(event, () => focus(node));
    for (const event of ["pointerleave", "blur"]) node.shape.addEventListener(event, () => focus(null));
  }
  const reach = (axis, least) => Math.max(least, ...nodes.map((node) => Math.abs(node[axis]) + (axis === "x" ? 110 : 40)));
  const [width, height] = [reach("x", 450), reach("y", 250)];
  const kinds = [...new Set(nodes.map((node) => node.kind))];
  return [
    html("p", { class: "legend" }, kinds.map((kind) => html("span", { class: kind }, `● ${kind}`))),
    svg("svg", { viewBox: `${-width} ${-height} ${2 * width} ${2 * height}` }, [...links, ...nodes].map((each) => each.shape)),
    about,
  ];
}

let lastQuery = "MATCH (t:Turn)-[:LEARNED]->(m:Memory)\nRETURN t.host, m.id, m.status, m.text LIMIT 20";

async function cypher() {
  const box = html("textarea", { rows: 5, spellcheck: false, "aria-label": "Query" }, lastQuery);
  const [button, result] = [html("button", {}, "Run"), html("div", { id: "result" })];
  const run = () => {
    result.replaceChildren(muted("Running…"));
    showIn(result, async () => {
      const { columns, rows, truncated } = await load("cypher", (lastQuery = box.value));
      return [table(columns, rows, "No rows."), ...(truncated ? [muted("There is more. Narrow the query.")] : [])];
    });
  };
  button.addEventListener("click", run);
  box.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
  const schema = folded(["Show the schema"], async () => html("pre", {}, (await load("graph")).schema.join("\n")));
  return [box, button, html("span", { class: "muted" }, "Ctrl+Enter runs it too. A query can only read."), schema, result];
}

function route() {
  const views = new Map(Object.entries({ overview, memory, transcripts, graph, cypher }));
  const name = views.has(location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  showIn(document.querySelector("main"), views.get(name));
}
addEventListener("hashchange", route);
route();
