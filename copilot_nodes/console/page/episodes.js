// The session's episodes: their list, and the replay of one.

import { element, make, put, showDrawer } from "./dom.js";
import { plot } from "./plot.js";

const OUTCOMES = { success: "Success", failure: "Failure", discarded: "Discard" };
const SIGNS = { success: "✓", failure: "✗", discarded: "Discard" };

export class Episodes {
  // `replay` is given each frame to show in place of the live one, and null at the end.
  constructor(send, replay) {
    Object.assign(this, { send, replay, listed: [], reviewed: "" });
    element("review-close").onclick = () => this.close();
    element("review-play").onclick = () => this.play(!this.playing);
    element("review-time").oninput = ({ target }) => {
      this.play(false);
      this.seek(Number(target.value));
    };
  }

  // Rows are changed in place, since a click on a button that is replaced meanwhile would be lost.
  list(episodes) {
    this.listed = episodes;
    const rows = new Map([...element("episodes").children].map((row) => [row.dataset.name, row]));
    for (const episode of episodes) {
      const { name, seconds, outcome } = episode;
      const row = rows.get(name) ?? this.addRow(episode);
      const [, about, ...buttons] = row.children;
      rows.delete(name);
      row.dataset.outcome = outcome;
      about.textContent = `${seconds.toFixed(0)} s${outcome in OUTCOMES ? "" : `, ${outcome || "no label"}`}`;
      for (const button of buttons) button.ariaPressed = button.className === outcome;
    }
    for (const row of rows.values()) row.remove();
    this.offerLabels();
  }

  addRow(episode) {
    const [{ name }, row] = [episode, make("li")];
    row.dataset.name = name;
    const open = make("button", name, { title: "Review", ariaLabel: `Review ${name}`, onclick: () => this.open(name) });
    row.append(open, make("span"), ...this.labels(episode, SIGNS));
    element("episodes").prepend(row);
    return row;
  }

  labels({ name, outcome: now }, words) {
    return Object.keys(OUTCOMES).map((outcome) => make("button", words[outcome], {
      className: outcome,
      title: OUTCOMES[outcome],
      ariaLabel: `${OUTCOMES[outcome]}: ${name}`,
      ariaPressed: outcome === now,
      onclick: () => this.send({ type: "relabel", name, outcome }),
    }));
  }

  offerLabels() {
    const episode = this.listed.find(({ name }) => name === this.reviewed);
    element("review-labels").replaceChildren(...(episode ? this.labels(episode, OUTCOMES) : []));
  }

  open(name) {
    this.close();
    this.reviewed = name;
    showDrawer(false);
    put("review-about", "Reading the episode…");
    element("review").hidden = false;
    element("review-player").hidden = true;
    this.offerLabels();
    this.send({ type: "review", name });
  }

  show(review) {
    if (review.name !== this.reviewed) return;
    const { problem, trace, operator, copilot, peak, warnings, sim_outcome: judged } = review;
    if (problem || !trace.length) return void put("review-about", problem ?? "It is too short to replay.");
    const facts = [operator, copilot ? `copilot ${copilot}` : "unassisted", `peak ${peak.toFixed(0)} N`];
    put("review-about", [...facts, judged && `simulator: ${judged.replace("running", "unfinished")}`, warnings].filter(Boolean).join(" · "));
    this.review = review;
    this.mark = plot(element("review-plot"), trace);
    element("review-time").max = trace.length - 1;
    element("review-picture").hidden = !review.pictures.at(-1);
    element("review-player").hidden = false;
    this.seek(0);
    this.play(true);
  }

  play(on) {
    clearInterval(this.playing);
    put("review-play", on ? "Pause" : "Play");
    this.playing = null;
    if (!on) return;
    const { trace } = this.review;
    if (this.index === trace.length - 1) this.seek(0);
    const step = () => (this.index < trace.length - 1 ? this.seek(this.index + 1) : this.play(false));
    this.playing = setInterval(step, (1000 * trace.at(-1)[0]) / trace.length);
  }

  async seek(index) {
    const { trace, frames, pictures } = this.review;
    element("review-time").value = this.index = index;
    this.mark(trace[index][0]);
    this.replay(frames[index]);
    if (!pictures[index]) return;
    const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(pictures[index]), (c) => c.charCodeAt(0))]));
    const canvas = Object.assign(element("review-picture"), { width: picture.width, height: picture.height });
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture);
  }

  close() {
    if (!this.reviewed) return;
    this.play(false);
    this.reviewed = "";
    element("review").hidden = true;
    this.replay(null);
  }
}
