// Free play: what happened in the attempt that has just ended, and the tally of all.

import { element, make, put } from "./dom.js";
import { plot } from "./plot.js";

const figure = (value, unit) => (value === null ? "–" : `${value.toFixed(1)} ${unit}`);
let last = null;

export function showAttempts(message) {
  last = message.last;
  for (const table of document.querySelectorAll(".tally")) {
    const rows = [["Copilot", "Successes", "Mean time", "Peak force"]];
    for (const way of ["with", "without"]) {
      const { attempts, successes, seconds, peak } = message[way];
      rows.push([way, `${successes} of ${attempts}`, figure(seconds, "s"), figure(peak, "N")]);
    }
    table.replaceChildren(...rows.map((cells, index) => {
      const row = make("tr");
      row.append(...cells.map((text, column) => make(index && column ? "td" : "th", text)));
      return row;
    }));
  }
  if (!last) return;
  put("result-title", `${last.verdict}, ${last.assisted ? "with" : "without"} the copilot`).dataset.tone = last.outcome === "success" ? "moving" : "warn";
  put("result-seconds", figure(last.seconds, "s"));
  put("result-force", figure(last.peak, "N"));
  put("result-correction", figure(Math.max(0, ...last.trace.map((row) => row[2])), "mm"));
  plot(element("result-plot"), last.trace);
}

export function showOffers({ over, copilot }) {
  element("result").hidden = !(over && last);
  const assisted = last ? last.assisted : copilot.on && copilot.gain > 0;
  for (const button of document.querySelectorAll("[data-action=compare]")) {
    put(button, `Same scene ${assisted ? "without" : "with"} the copilot`).hidden = !copilot.heard;
  }
}
