// The words and numbers around the scene.

import { element, make, notify, put } from "./dom.js";
import { length } from "./maths.js";

const LONGEST_CORRECTION = 20; // mm that fill the gauge

export function showSession({ task, robot, real, device, drives, record, shadow, play, guided, study }) {
  Object.assign(document.body.dataset, { drives, real, play, records: Boolean(record) }, study && { study: "between" });
  put("task", task);
  put("rig", `${device.split("/").pop()} · ${real ? robot : "simulated robot"}`);
  element("shadow").hidden = !shadow;
  element("guiding").hidden = !guided;
}

export function showStatus(status, before) {
  const { counts, copilot, episode, clock, gripper } = status;
  if (counts) {
    put("saved", counts.saved);
    put("successes", counts.successes);
    put("minutes", (counts.seconds / 60).toFixed(1));
  }
  document.body.dataset.recording = Boolean(episode);
  put("recording", counts ? `${episode} · ${Math.floor(counts.episode_seconds)} s` : episode).hidden = !episode;
  put("clock", clock?.text ?? "").hidden = !clock;
  element("clock").dataset.tone = clock?.tone ?? "";
  element("fine").hidden = !status.fine;
  put("grip", gripper?.waits ? `Gripper will ${gripper.closed ? "close" : "open"}` : `Gripper ${gripper?.closed ? "closed" : "open"}`).hidden = !gripper;
  element("grip").dataset.tone = gripper?.waits ? "warn" : "";
  put("operator", status.operator || "unnamed");

  if (copilot) showCopilot(copilot); // A study's participant is told nothing of it.
  for (const control of document.querySelectorAll("aside :is(button, input):not([title=Review])")) {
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
    row.style.order = -level; // The worst comes first.
    put(row.firstChild, name);
    put(row.lastChild, text);
  });
}

export function showGauges({ force, residual, turned }, { forceLimit }, { turn }) {
  const gauge = (id, share, text) => {
    element(`${id}-bar`).style.width = `${Math.min(Math.round(100 * share), 100)}%`;
    put(id, text);
  };
  put("turned", `Turned ${turned}° of ${Math.round((turn * 180) / Math.PI)}° clockwise`).hidden = turned === null;
  const newtons = Math.round(force ? length(force) : 0);
  gauge("force", newtons / forceLimit, force ? `${newtons} of ${forceLimit} N` : "unknown");
  const mm = residual ? 1000 * length(residual) : 0;
  const degrees = residual ? (360 / Math.PI) * Math.asin(Math.min(length(residual.slice(3)), 1)) : 0;
  gauge("correction", mm / LONGEST_CORRECTION, mm + degrees < 0.05 ? "none" : `${mm.toFixed(1)} mm ${degrees.toFixed(1)}°`);
}
