// Force and correction over time, as two strips of one SVG.

const [WIDTH, STRIP, GAP, LEFT, TOP] = [420, 54, 22, 52, 16];
const STRIPS = [
  { column: 1, name: "Measured force", unit: "N", least: 10, className: "force" },
  { column: 2, name: "Copilot's correction", unit: "mm", least: 5, className: "correction" },
];

function draw(parent, tag, attributes, text = "") {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

// `trace` has rows of seconds, N and mm. Returns a function that marks a time.
export function plot(svg, trace) {
  const [from, to] = [trace[0]?.[0] ?? 0, trace.at(-1)?.[0] ?? 0];
  const x = (seconds) => LEFT + ((WIDTH - LEFT) * (seconds - from)) / (to - from || 1);
  const end = TOP + 2 * STRIP + GAP;
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${end + 16}`);
  STRIPS.forEach(({ column, name, unit, least, className }, index) => {
    const [top, group] = [TOP + index * (STRIP + GAP), draw(svg, "g", { class: className })];
    const most = 5 * Math.ceil(Math.max(least, ...trace.map((row) => row[column])) / 5);
    const points = trace.map((row) => `${x(row[0]).toFixed(1)},${(top + STRIP * (1 - row[column] / most)).toFixed(1)}`);
    draw(group, "rect", { x: LEFT, y: top, width: WIDTH - LEFT, height: STRIP });
    draw(group, "polyline", { points: points.join(" ") });
    draw(group, "text", { x: LEFT, y: top - 5, class: "name" }, name);
    draw(group, "text", { x: LEFT - 4, y: top + 9, "text-anchor": "end" }, `${most} ${unit}`);
    draw(group, "text", { x: LEFT - 4, y: top + STRIP, "text-anchor": "end" }, "0");
  });
  draw(svg, "text", { x: LEFT, y: end + 13 }, `${from.toFixed(0)} s`);
  draw(svg, "text", { x: WIDTH, y: end + 13, "text-anchor": "end" }, `${to.toFixed(1)} s`);
  const cursor = draw(svg, "path", {});
  return (seconds) => cursor.setAttribute("d", `M${x(seconds)},${TOP}V${end}`);
}
