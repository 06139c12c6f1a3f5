import { findings, gravity, isShown, page, report } from "./data.js";
import { appendSome, badge, byId, code, details, empty, fill, html } from "./dom.js";
import { briefPlace, place } from "./source.js";

const quotedLines = new Map(report.quoted_lines.map((row) => [`${row.line}:${row.file}`, row.text]));

// Messages put names in quotes.
const withNames = (text) => text.split(/(?<=^|[\s(])'([^']+)'/).map((part, index) => (index % 2 ? code(part) : part));

export function findingCard(finding, { inPlace = false } = {}) {
  const line = inPlace ? null : quotedLines.get(`${finding.line}:${finding.file}`);
  const worded = ([label, text]) => [label, withNames(text)];
  const notes = finding.notes.map((note) => ["note", [withNames(note.message), " ", note.file && briefPlace(note)]]);
  const state = { new: badge("added", "new"), worse: badge("worse") }[finding.baseline];
  return html("article", { class: `finding ${finding.severity}` },
    html("div", { class: "title" },
      html("span", {}, badge(finding.severity), state),
      html("code", { class: "quiet", title: page.rules[finding.rule] }, finding.rule),
      !inPlace && place(finding)),
    html("p", { class: "message" }, withNames(finding.message)),
    line && html("pre", {}, line.trim().slice(0, 400)),
    details([...finding.scope.map(worded), ...notes, ...finding.remedy.map(worded)]));
}

export function showFindings() {
  const wanted = byId("finding-filter").value.toLowerCase();
  const matches = (finding) =>
    [finding.rule, finding.message, finding.file, ...finding.kernels].join("\n").toLowerCase().includes(wanted);
  const shown = findings.filter((finding) => isShown(finding) && matches(finding));
  shown.sort((left, right) => gravity[right.severity] - gravity[left.severity]);
  const none = shown.length === 0 && empty(findings.length > 0 ? "No finding passes these filters." : "None.");
  appendSome(fill(byId("finding-list"), none), shown, (finding) => findingCard(finding));
}
