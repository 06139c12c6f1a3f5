import { count, html, percent, svg } from "./dom.js";

const plot = { width: 380, height: 138, left: 36, right: 372, top: 16, bottom: 118 };

// `points` are the places where the occupancy changes; `mark` is the kernel's own place on the curve.
export function occupancyCurve({ caption, points, mark, tick, label = count }) {
  const last = Math.max(points.at(-1)[0], 1);
  const x = (value) => plot.left + (plot.right - plot.left) * Math.min(value / last, 1);
  const y = (ratio) => plot.bottom - (plot.bottom - plot.top) * ratio;
  const stairs = points.map(([at, ratio]) => `H${x(at)}V${y(ratio)}`).join("");
  const outline = `M${x(points[0][0])},${y(points[0][1])}${stairs}`;
  const ticks = Array.from({ length: Math.floor(last / tick) + 1 }, (_, index) => index * tick);
  const text = `${label(mark.at)}: ${percent(mark.ratio)}`;
  const [shift, anchor] = x(mark.at) > plot.right - 90 ? [-8, "end"] : [8, "start"];
  return html("figure", {},
    svg("svg", { viewBox: `0 0 ${plot.width} ${plot.height}`, role: "img", "aria-label": `${caption}; ${text}` },
      [0, 0.5, 1].map((ratio) => [
        svg("path", { class: "rule-line", d: `M${plot.left},${y(ratio)}H${plot.right}` }),
        svg("text", { x: plot.left - 6, y: y(ratio) + 3, "text-anchor": "end" }, percent(ratio)),
      ]),
      ticks.map((at) => svg("text", { x: x(at), y: plot.bottom + 15, "text-anchor": "middle" }, label(at))),
      svg("path", { class: "area", d: `${outline}V${plot.bottom}H${x(points[0][0])}Z` }),
      svg("path", { class: "curve", d: outline }),
      svg("path", { class: "guide", d: `M${x(mark.at)},${y(mark.ratio)}V${plot.bottom}` }),
      svg("circle", { class: "mark", cx: x(mark.at), cy: y(mark.ratio), r: 5 }),
      svg("text", { class: "mark-label", x: x(mark.at) + shift, y: y(mark.ratio) - 7, "text-anchor": anchor }, text)),
    html("figcaption", {}, caption));
}

const across = (share) => `${Math.max(0, Math.min(share, 1)) * 100}%`;

export const meter = (share, tone = "plain") =>
  html("span", { class: `meter ${tone}` }, html("span", { style: `width:${across(share)}` }));

// A row has a label and a text, and shares of the track: solid, and perhaps faded beyond that, and a limit.
export const bars = (rows) => html("div", { class: "bars" }, rows.map((row) => [
  html("div", { class: "name" }, row.label),
  html("div", { class: `track ${row.tone ?? "plain"}` },
    row.faded > 0 && html("span", { class: "faded", style: `width:${across(row.faded)}` }),
    row.solid > 0 && html("span", { style: `width:${across(row.solid)}` }),
    row.limit > 0 && html("span", { class: "limit", style: `left:${across(row.limit)}` })),
  html("div", {}, row.text),
]));
