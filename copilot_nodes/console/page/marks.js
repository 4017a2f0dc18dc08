// What a frame means: where the work is, and the markers for command, correction and force.

import { UP, add, dot, length, place, scale, seenFrom, sub, turn, unit } from "./maths.js";

const COMMAND = [0.27, 0.72, 1];
const CORRECTION = [1, 0.47, 0.86];
const FORCE = [1, 0.36, 0.28];
const GUIDE = [0.45, 0.72, 0.58];
const PLUMB = [0.8, 0.82, 0.86];
const RING = 0.007; // m
const IN_HAND = 0.02; // m from the part's axis

// Returns the `tip` that the operator steers, and the `goal` that it should go to, if one is known.
// With the part in hand those are its leading end and the mouth; else the fingertips and the grasp.
export function workOf(scene, { tool, held, fixed, gripper }) {
  if (!tool) return null;
  const { out } = scene; // of the fixture, which is up unless the task is approached from the side
  const at = held && seenFrom(held, tool);
  const carrying = at && gripper < 0.9 && gripper > 0.02 && Math.hypot(at[0], at[1]) < IN_HAND && at[2] < scene.length + 0.01;
  if (carrying) return { carrying, out, tip: held.slice(0, 3), axis: turn(held, UP), goal: fixed?.slice(0, 3), goalAxis: fixed && turn(fixed, UP) };
  return { carrying, out, tip: tool.slice(0, 3), axis: turn(tool, [0, 0, -1]), goal: held && place(held, [0, 0, scene.grasp]), goalAxis: held && turn(held, UP) };
}

export function marksOf({ unsure }, work, { tool, command, residual, force }) {
  if (!work) return [];
  const { tip, axis, goal, goalAxis, out } = work;
  const marks = [];
  if (goal) marks.push({ kind: "line", from: goal, to: add(goal, scale(goalAxis, 0.06)), colour: GUIDE });
  const [plumb, drop] = goal ? [out, dot(sub(tip, goal), out)] : [UP, tip[2]];
  if (drop > 0) marks.push({ kind: "line", from: tip, to: sub(tip, scale(plumb, drop)), colour: PLUMB });
  if (command) {
    // Both are drawn at the tip: where it would be under the command alone, and once corrected.
    const lever = turn(command, seenFrom(tool, tip));
    const asked = { from: add(command, lever), axis: turn(command, turn(tool, axis, -1)) };
    marks.push({ kind: "ring", ...asked, radius: RING, colour: COMMAND });
    if (residual && (length(residual) > 1e-4 || length(residual.slice(3)) > 1e-3)) {
      const to = add(add(command, residual), turn(residual, lever));
      marks.push({ kind: "ring", from: to, axis: turn(residual, asked.axis), radius: 0.75 * RING, colour: CORRECTION });
      marks.push({ kind: "arrow", from: asked.from, to, colour: CORRECTION });
    }
  }
  if (force && length(force) > unsure) {
    marks.push({ kind: "arrow", from: tip, axis: unit(force), pixels: Math.min(16 + 3 * length(force), 140), colour: FORCE });
  }
  return marks;
}

// Returns how far the tip is from its goal along `direction` and in height, and its lean, in words.
// Seen `fromAbove`, the second line is of the way out of the fixture.
export function offsetWords({ tip, goal, carrying, out, axis, goalAxis }, direction, [behind, beyond], fromAbove) {
  if (!goal) return "";
  const off = scale(sub(tip, goal), 1000);
  const across = off[0] * direction[0] + off[1] * direction[1];
  const mm = (value) => `${Math.abs(value).toFixed(Math.abs(value) < 10 ? 1 : 0)} mm`;
  const side = Math.abs(across) < 0.05 ? "in line" : `${mm(across)} ${across < 0 ? behind : beyond}`;
  const lean = (180 / Math.PI) * Math.asin(Math.max(-1, Math.min(dot(sub(axis, goalAxis), direction), 1)));
  const leaning = Math.abs(lean) < 0.5 ? "" : `\nleans ${Math.abs(lean).toFixed(1)}° ${lean < 0 ? behind : beyond}`;
  const inside = carrying && length(sub(off, scale(out, dot(off, out)))) < 1000 * IN_HAND;
  if (fromAbove) return `${side}\n${mm(dot(off, out))} ${dot(off, out) >= 0 ? "short" : inside ? "in" : "past"}${leaning}`;
  return `${side}\n${mm(off[2])} ${off[2] >= 0 ? "above" : inside && out[2] > 0.7 ? "in" : "below"}${leaning}`;
}
