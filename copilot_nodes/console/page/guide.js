// The next step of the task, in words and keys.

import { element, make, put } from "./dom.js";
import { keyCap, keyFor } from "./keys.js";
import { UP, cross, dot, heading, length, scale, sub, turn } from "./maths.js";

const DEGREE = Math.PI / 180;
const ROUGHLY = 0.003; // m beside the goal, which the fingers or a copilot make up for
const EXACTLY = 0.0004; // m, for one who has no copilot
const CLEAR = 0.006; // m above the goal, for carrying
const PATIENCE = 3000; // ms for which the copilot may search
const SLIDES = { forward: ["back", "forward"], left: ["right", "left"], up: ["down", "up"] };
const TURNS = { roll: ["tilt right", "tilt left"], pitch: ["tilt forward", "tilt back"], yaw: ["clockwise", "anticlockwise"] };
const PARTS = { peg: ["the peg", "the hole"], gear: ["the gear", "its shaft"], nut: ["the nut", "the bolt"] };

// When the copilot began to search at the mouth, and whether it has failed since the part was picked.
let search = {};

// Returns a step's `number` and `words`, and a `slide` (m) and a `swing` (rad) that it asks for.
function nextStep(scene, frame, work, { gripper, copilot }) {
  const { tip, goal, out, carrying, axis, goalAxis } = work;
  const [part, place] = PARTS[scene.kind] ?? ["the part", "its place"];
  const height = dot(sub(tip, goal), out);
  const aside = sub(sub(goal, tip), scale(out, -height));
  const [off, along] = [length(aside), (metres) => scale(out, metres)];
  const tilt = cross(axis, goalAxis);
  const isNut = scene.kind === "nut";

  if (!carrying) {
    search = {};
    const fingers = isNut ? twist(frame.tool, frame.held, 6, out) : undefined;
    if (gripper?.closed && !gripper.waits && frame.gripper < 0.5) return { number: 1, words: `The fingers missed ${part}. Open them.`, key: "KeyG" };
    if (off > 0.012 && height < scene.length - scene.grasp + CLEAR) return { number: 1, words: `Rise clear of ${part}.`, slide: along(scene.length - scene.grasp + 2 * CLEAR - height) };
    if (off > ROUGHLY || length(fingers ?? [0, 0, 0]) > 5 * DEGREE) return { number: 1, words: `Move over ${part}.`, slide: aside, swing: fingers, within: 0.0015 };
    if (length(tilt) > 2 * DEGREE) return { number: 1, words: "Set the gripper straight.", swing: tilt };
    if (Math.abs(height) > ROUGHLY) return { number: 2, words: `Bring the fingers around ${part}.`, slide: along(-height) };
    return { number: 3, words: "Close the gripper.", key: "KeyG" };
  }
  if (off > 0.012 && height < CLEAR) return { number: 4, words: `Lift ${part}.`, slide: along(2 * CLEAR - height) };
  const keyed = scene.symmetry ? twist(frame.held, frame.fixed, scene.symmetry, out) : undefined;
  const touching = height < 0.0015;
  if (height > CLEAR || height < -0.002) search.began = undefined;
  else if (touching && copilot?.acting && !isNut) search.began ??= performance.now();
  if (performance.now() - search.began > PATIENCE) {
    search.failed = true;
    return { number: 4, words: "The copilot has not found the way in. Lift, and try again.", slide: along(2 * CLEAR - height) };
  }
  if (!touching && search.failed && off > 2 * EXACTLY) return { number: 5, words: "Line it up more closely, with short taps.", slide: aside, within: EXACTLY };
  if (!touching && (off > ROUGHLY || length(keyed ?? [0, 0, 0]) > 3 * DEGREE)) {
    return { number: 5, words: `Carry it over ${place}. Roughly will do.`, slide: aside, swing: keyed, within: 0.0015 };
  }
  if (isNut && touching) {
    if (length(tilt) > 2 * DEGREE && !copilot?.acting) return { number: 6, words: "Level the nut before you turn it, or it will cross-thread.", swing: tilt };
    if (off > 0.0015 && !copilot?.acting) return { number: 6, words: "Centre the nut on the bolt.", slide: aside, within: EXACTLY };
    const left = scene.turn - DEGREE * (frame.turned ?? 0);
    return { number: 6, words: "Press and turn. At the wrist's limit, open, turn back and grip again.", slide: along(-0.002), swing: scale(out, -left), within: 0.001 };
  }
  const down = along(-height - scene.depth);
  const pressing = frame.command && dot(sub(frame.tool, frame.command), out) > 0.003;
  if (copilot?.acting) return { number: 6, words: "Keep going: the copilot (pink) is finding the way in.", slide: down };
  if (pressing && touching && height > -0.002 && off > EXACTLY) {
    return { number: 6, words: "It has caught on the edge. Line it up, with short taps.", slide: aside, within: EXACTLY / 2 };
  }
  if (pressing && touching && length(tilt) > DEGREE) return { number: 6, words: "It is wedged. Set it straight.", swing: tilt };
  const meshing = scene.kind === "gear" && touching ? " If the teeth meet, twist it a little." : "";
  return { number: 6, words: isNut ? "Set it down on the bolt." : `Push it home.${meshing}`, slide: down };
}

// Returns the least turn about `out` that squares one pose with another of so many like headings.
function twist(pose, other, symmetry, out) {
  const [from, to, period] = [turn(pose, [1, 0, 0]), turn(other, [1, 0, 0]), (2 * Math.PI) / symmetry];
  const angle = Math.atan2(dot(cross(from, to), out), dot(from, to));
  return scale(out, angle - period * Math.round(angle / period));
}

// Returns a key and words for each of the operator's axes along which there is far enough to go.
function moves({ slide, swing, key, within = 0.002 }, seat) {
  const axes = [heading(seat), heading(seat + Math.PI / 2), UP];
  const list = (vector, names, least, size) => Object.entries(names).flatMap(([name, words], index) => {
    const amount = vector ? dot(vector, axes[index]) : 0;
    return Math.abs(amount) < least ? [] : [[keyFor(name, Math.sign(amount)), `${words[Number(amount > 0)]} ${size(Math.abs(amount))}`]];
  });
  return [
    ...list(slide, SLIDES, within, (metres) => `${(1000 * metres).toFixed(metres < 0.002 ? 1 : 0)} mm`),
    ...list(swing, TURNS, 0.7 * DEGREE, (angle) => `${(angle / DEGREE).toFixed(0)}°`),
    ...(key ? [[key, "gripper"]] : []),
  ];
}

let shown = "";
export function showGuide({ scene, frame, work, seat }, status, hold) {
  if (element("guide").hidden || !status) return;
  let step = work?.goal ? nextStep(scene, frame, work, status) : { words: "Waiting for the parts' poses." };
  if (status.over) step = { words: "That attempt is over. Choose the next below." };
  else if (step.number && !status.moving) step.words = `${hold} throughout. ${step.words}`;
  put("step", step.number ? `Step ${step.number} of 6` : "Guide");
  put("step-words", step.words);
  const wanted = moves(step, seat);
  if (shown === (shown = JSON.stringify(wanted))) return;
  element("moves").replaceChildren(...wanted.map(([code, words]) => {
    const item = make("li", words);
    item.prepend(keyCap(code));
    return item;
  }));
}
