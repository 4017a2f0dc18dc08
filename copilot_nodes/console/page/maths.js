// Vectors, poses (x, y, z, then a quaternion x, y, z, w) and column-major 4 x 4 matrices.

export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const sub = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];
export const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const length = (a) => Math.hypot(a[0], a[1], a[2]);
export const unit = (a) => scale(a, 1 / (length(a) || 1));
export const mix = (a, b, share) => add(a, scale(sub(b, a), share));
export const heading = (angle) => [Math.cos(angle), Math.sin(angle), 0];
export const UP = [0, 0, 1];
export const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

// Turns a vector by a pose's rotation, or with a `sign` of -1 by its inverse.
export function turn(pose, vector, sign = 1) {
  const axis = scale(pose.slice(3, 6), sign);
  const twice = scale(cross(axis, vector), 2);
  return add(add(vector, scale(twice, pose[6])), cross(axis, twice));
}

export const place = (pose, point) => add(pose, turn(pose, point));
export const seenFrom = (pose, point) => turn(pose, sub(point, pose), -1);
export const matrixOf = (x, y, z, origin) => [...x, 0, ...y, 0, ...z, 0, ...origin.slice(0, 3), 1];
export const poseMatrix = (pose) => matrixOf(turn(pose, [1, 0, 0]), turn(pose, [0, 1, 0]), turn(pose, UP), pose);

// Maps a shape of unit radius and height onto one that reaches from `start` along `span`.
export function along(start, span, radius) {
  const x = unit(cross(span, Math.abs(unit(span)[0]) < 0.9 ? [1, 0, 0] : [0, 1, 0]));
  return matrixOf(scale(x, radius), scale(unit(cross(span, x)), radius), span, start);
}

export function multiply(a, b) {
  return IDENTITY.map((_, i) => {
    const [row, column] = [i % 4, i - (i % 4)];
    return a[row] * b[column] + a[row + 4] * b[column + 1] + a[row + 8] * b[column + 2] + a[row + 12] * b[column + 3];
  });
}

export function lookAlong(eye, gaze) {
  const x = unit(cross(gaze, UP));
  const rows = [x, cross(x, gaze), scale(gaze, -1)];
  return matrixOf(...[0, 1, 2].map((i) => rows.map((row) => row[i])), rows.map((row) => -dot(row, eye)));
}

// `height` is what the view spans at a distance of 1.
export function perspective(height, aspect, near, far) {
  const [f, depth] = [2 / height, near - far];
  return [f / aspect, 0, 0, 0, 0, f, 0, 0, 0, 0, (far + near) / depth, -1, 0, 0, (2 * far * near) / depth, 0];
}

export function orthographic(height, aspect, reach) {
  return matrixOf([2 / height / aspect, 0, 0], [0, 2 / height, 0], [0, 0, -1 / reach], [0, 0, 0]);
}
