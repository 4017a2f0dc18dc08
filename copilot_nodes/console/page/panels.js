// The words and numbers around the scene. Whatever the node sends goes in as text, never as markup.

import { length } from "./maths.js";

const NOTICE_LASTS = 5000; // ms
const LONGEST_CORRECTION = 20; // mm that fill the gauge

export const element = (id) => document.getElementById(id);

// Sets an element's text only if it differs, since each change is a repaint.
export function put(target, text) {
  const node = typeof target === "string" ? element(target) : target;
  if (node.textContent !== String(text)) node.textContent = text;
  return node;
}

export function make(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

export function notify(text, done = false) {
  const [notices, notice] = [element("notices"), make("p", text, { className: done ? "" : "refused" })];
  notices.append(notice);
  if (notices.childElementCount > 3) notices.firstChild.remove();
  setTimeout(() => notice.remove(), done ? NOTICE_LASTS : 2 * NOTICE_LASTS);
}

export function showSession({ task, robot, real, device, drives, record, shadow }) {
  Object.assign(document.body.dataset, { drives, real, records: Boolean(record) });
  put("task", task);
  put("rig", `${device.split("/").pop()} · ${real ? robot : "simulated robot"}`);
  put("next", record ? "Success, then next" : "New start");
  element("shadow").hidden = !shadow;
}

export function showStatus(status, before) {
  const { counts, copilot, episode, verdict } = status;
  put("saved", counts.saved);
  put("successes", counts.successes);
  put("minutes", (counts.seconds / 60).toFixed(1));
  put("recording", `${episode} · ${Math.floor(counts.episode_seconds)} s`).hidden = !episode;
  put("verdict", verdict && `Simulator: ${verdict.toLowerCase()}`).classList.toggle("won", verdict === "Success");
  element("fine").hidden = !status.fine;
  if (document.activeElement !== element("operator")) element("operator").value = status.operator;

  if (copilot) showCopilot(copilot); // A study's participant is told nothing of it.
  for (const control of document.querySelectorAll("aside :is(button, input)")) {
    control.disabled = status.role !== "driver" || (!copilot?.heard && Boolean(control.closest("#copilot")));
  }

  showHealth(status.health);
  if (!before) return; // What was said before this page came is old news.
  const seen = before.notices.at(-1)?.[0] ?? 0;
  for (const [number, done, text] of status.notices) if (number > seen) notify(text, done);
  if (status.refusal[0] !== before.refusal[0]) notify(status.refusal[1]);
}

function showCopilot(copilot) {
  put("state", copilot.on ? "On" : "Off");
  element("switch").setAttribute("aria-checked", copilot.on);
  if (!element("gain").matches(":active")) element("gain").value = copilot.gain;
  put("gain-text", `${Math.round(100 * copilot.gain)} %`);
  element("fading").hidden = !copilot.fade;
  element("resume").hidden = !copilot.by_hand;
  put("fade", copilot.fade);
  put("why", copilot.why).classList.toggle("acting", copilot.acting);
}

function showHealth(rows) {
  const list = element("health");
  while (list.childElementCount > rows.length) list.lastChild.remove();
  while (list.childElementCount < rows.length) list.appendChild(make("li")).append(make("span"), make("span"));
  rows.forEach(([name, level, text], index) => {
    const row = list.children[index];
    row.dataset.level = level;
    row.style.order = -level; // Trouble comes first, where it needs no scrolling.
    put(row.firstChild, name);
    put(row.lastChild, text);
  });
}

export function showGauges({ force, residual }, { forceLimit }) {
  const gauge = (id, share, text) => {
    element(`${id}-bar`).style.width = `${Math.min(Math.round(100 * share), 100)}%`;
    put(id, text);
  };
  const newtons = Math.round(force ? length(force) : 0);
  gauge("force", newtons / forceLimit, force ? `${newtons} of ${forceLimit} N` : "unknown");
  const mm = residual ? 1000 * length(residual) : 0;
  const degrees = residual ? (360 / Math.PI) * Math.asin(Math.min(length(residual.slice(3)), 1)) : 0;
  gauge("correction", mm / LONGEST_CORRECTION, mm + degrees < 0.05 ? "none" : `${mm.toFixed(1)} mm ${degrees.toFixed(1)}°`);
}
