// Training a copilot on what has been recorded, its evaluation, and the switch to it.

import { element, put } from "./dom.js";

export function showTraining(training) {
  element("training").hidden = !training;
  if (!training) return;
  const { stage, share, said, folder, result, episodes, fewest, in_use: inUse, earlier } = training;
  const running = stage === "training" || stage === "evaluating";
  const percent = share === null ? "starting" : `${Math.round(100 * share)} %`;
  const words = {
    "": `The folder holds ${episodes} episode${episodes === 1 ? "" : "s"}. Training takes ${fewest} or more, and twenty work well.`,
    training: `Training: ${percent}`,
    evaluating: `Evaluating in simulation: ${percent}`,
    failed: `It failed: ${said}`,
    done: result?.verdict,
  };
  element("training").dataset.stage = stage;
  put("training-words", words[stage]);
  put("training-note", running ? said : stage === "done" ? `${inUse ? "In use" : "Saved as"}: ${folder}\n${result.warning}` : "");
  element("progress").hidden = element("cancel-training").hidden = !running;
  if (share === null) element("progress").removeAttribute("value");
  else element("progress").value = share;
  put("train", stage ? "Train again" : "Train a copilot").hidden = running || episodes < fewest;
  Object.assign(element("report"), { hidden: !result, href: result?.report ?? "" });
  element("use-trained").hidden = !result || inUse;
  put("use-earlier", `Go back to ${earlier}`).hidden = !(inUse && earlier);
}
