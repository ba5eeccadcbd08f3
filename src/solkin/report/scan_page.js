"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const STATES = ["unchanged", "modified", "unknown"];
const byId = (id) => document.getElementById(id);

// Strings become text nodes: nothing from the scanned code is ever parsed as markup.
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}
const faint = (text) => text && make("span", "faint", " " + text);
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? make("code", "", part) : part));

function changeLines(changes) {
  return changes.map(([kind, line, summary, isLoss]) =>
    make("p", "", make("b", isLoss ? "loss" : "", kind), faint(`line ${line}: `), withCode(summary)));
}

function memberCard(member) {
  const diff = (member.diff || []).map((line) =>
    make("div", { "-": "minus", "+": "plus" }[line[0]] || "faint", line));
  return make("div", "card", make("i", "dot " + member.state), make("code", "", member.name),
    faint(`line ${member.line}`), faint(member.from),
    member.summary && [" ", make("span", "badge", "generated"), member.summary],
    changeLines(member.changes || []), diff.length && make("pre", "", diff));
}

function blockCard(block, members, changes) {
  return make("div", "card", make("b", "", block.name), faint(`${block.file}:${block.line}`),
    block.from && make("p", "faint", block.from), members.map(memberCard), changeLines(changes));
}

function tile(block) {
  const total = block.lines.reduce((sum, lines) => sum + lines);
  const parts = STATES.map((state, i) => {
    const part = make("i", state);
    part.style.flexGrow = block.lines[i] / (total || 1);
    return part;
  });
  const button = make("button", "tile", make("span", "", block.name), make("div", "", parts));
  button.style.minWidth = Math.min(44 + total * 0.9, 520) + "px";
  button.title = `${block.name}\n${block.file}\n${total} lines\n${block.from || "no known origin"}`;
  button.onclick = () => {
    byId("chosen").replaceChildren(blockCard(block, block.members, block.changes));
    byId("chosen").scrollIntoView({ block: "nearest" });
  };
  return button;
}

function findingCard(finding) {
  const link = finding.link && Object.assign(make("a", "", finding.id), { href: finding.link });
  const state = finding.suppressed_by ? `suppressed (${finding.suppressed_by})` : !finding.used && "not reached";
  return make("div", "card", make("span", "badge " + (state ? "" : finding.severity), finding.severity),
    make("b", "", finding.title), " ", link || faint(finding.id), faint(state),
    make("p", "", make("code", "", finding.name), faint(`${finding.file}:${finding.lines[0]}`)),
    make("pre", "", finding.lines.map((line, i) => make("div", "", faint(line + "  "), finding.code[i]))),
    make("p", "", withCode(finding.cause)), make("p", "", make("b", "", "Fix: "), withCode(finding.fix)));
}

function cloneCard(group) {
  const pairs = group.pairs.slice(0, 5).map((pair) =>
    make("div", "card", faint(`${pair.new}, against ${pair.old}`), changeLines(pair.changes)));
  const hidden = group.pairs.length - pairs.length;
  return make("div", "card", make("b", "", `${group.places.length} ${group.match} copies`),
    group.check && make("b", "loss", " that differ by a check"), make("pre", "", group.places.join("\n")),
    pairs, hidden > 0 && make("p", "faint", `and ${hidden} more pairs; solkin clones lists them`));
}

// Only a page of each list is drawn at a time, so the report stays quick however large the code base is.
function fill(id, items, draw, pageSize, empty) {
  const section = byId(id);
  section.replaceChildren(items.length ? "" : make("p", "faint", empty));
  (function addPage(start) {
    section.append(...items.slice(start, start + pageSize).map(draw));
    const left = items.length - start - pageSize;
    if (left <= 0) return;
    const more = make("button", "more", `Show more (${left.toLocaleString("en")} left)`);
    more.onclick = () => {
      more.remove();
      addPage(start + pageSize);
    };
    section.append(more);
  })(0);
}

const texts = new WeakMap();
function searchText(item) {
  if (!texts.has(item)) {
    const strings = (value) => (typeof value === "string" ? value : Object.values(value ?? {}).map(strings).join(" "));
    texts.set(item, strings(item).toLowerCase());
  }
  return texts.get(item);
}

function render() {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (item) => words.every((word) => searchText(item).includes(word));
  const shown = (state) => byId(state).checked;
  const none = words.length || !STATES.every(shown) ? "Nothing fits the filter." : "None.";
  const blocks = data.blocks.filter(fits);
  const inState = (state) => (block) => block.members.filter((member) => member.state === state);
  fill("map", blocks.filter((block) => STATES.some((state, i) => shown(state) && block.lines[i])), tile, 300, none);
  fill("findings", data.findings.filter(fits), findingCard, 25, none);
  const changed = shown("modified") ? data.modified.map((number) => data.blocks[number]).filter(fits) : [];
  fill("changed", changed, (block) => blockCard(block, inState("modified")(block), block.changes), 20, none);
  const unknown = shown("unknown") ? blocks.filter((block) => block.lines[2]) : [];
  unknown.sort((a, b) => b.lines[2] - a.lines[2]);
  fill("review", unknown, (block) => blockCard(block, inState("unknown")(block), []), 10, none);
  fill("clones", (data.clones || []).filter(fits), cloneCard, 10, data.clones ? none : "Not looked for.");
}

for (const id of ["filter", ...STATES]) byId(id).addEventListener("input", render);
render();
