// MuJoCo's geoms as triangles. A vertex is a position, a normal and a colour.

import { add, cross, place, scale, sub, turn, unit } from "./maths.js";

const HERE = [0, 0, 0, 0, 0, 0, 1];
const WHITE = [1, 1, 1];

export class Mesh {
  vertices = [];
  indices = [];

  vertex(point, normal, { pose = HERE, colour = WHITE }) {
    return this.vertices.push(...place(pose, point), ...turn(pose, normal), ...colour) / 9 - 1;
  }

  // A flat convex polygon, anticlockwise from outside.
  face(points, looks = {}) {
    const normal = unit(cross(sub(points[1], points[0]), sub(points[2], points[0])));
    const [first] = points.map((point) => this.vertex(point, normal, looks));
    for (let i = 2; i < points.length; i++) this.indices.push(first, first + i - 1, first + i);
    return this;
  }

  // Spins a profile about z. Its rows, from the bottom up, are a radius, z, and the normal's two.
  lathe(profile, sides, looks = {}) {
    const first = this.vertices.length / 9;
    profile.forEach(([radius, z, out, up], row) => {
      const joined = row > 0 && (profile[row - 1][0] !== radius || profile[row - 1][1] !== z);
      for (let side = 0; side < sides; side++) {
        const [x, y] = [Math.cos((2 * Math.PI * side) / sides), Math.sin((2 * Math.PI * side) / sides)];
        const here = this.vertex([radius * x, radius * y, z], [out * x, out * y, up], looks);
        const next = first + row * sides + ((side + 1) % sides);
        if (joined) this.indices.push(here - sides, next - sides, next, here - sides, next, here);
      }
    });
    return this;
  }

  cylinder(radius, bottom, top, sides, looks) {
    const foot = [[0, bottom, 0, -1], [radius, bottom, 0, -1], [radius, bottom, 1, 0]];
    return this.lathe([...foot, [radius, top, 1, 0], [radius, top, 0, 1], [0, top, 0, 1]], sides, looks);
  }

  capsule(radius, half, sides, looks) {
    const steps = Math.ceil(sides / 6);
    const end = (sign) => Array.from({ length: steps + 1 }, (_, step) => {
      const angle = (Math.PI / 2) * (step / steps - (sign < 0));
      const [out, up] = [Math.cos(angle), Math.sin(angle)];
      return [radius * out, radius * up + sign * half, out, up];
    });
    return this.lathe([...end(-1), ...end(1)], sides, looks);
  }

  box(size, looks) {
    const edge = (axis) => size.map((half, i) => (i === axis % 3 ? half : 0));
    for (const axis of [0, 1, 2]) {
      for (const sign of [-1, 1]) {
        const corner = ([u, v]) => add(scale(edge(axis), sign), add(scale(edge(axis + 1), u * sign), scale(edge(axis + 2), v)));
        this.face([[-1, -1], [1, -1], [1, 1], [-1, 1]].map(corner), looks);
      }
    }
    return this;
  }

  geom(geom) {
    const [radius, half] = geom.size;
    const sides = radius < 0.002 ? 6 : 24;
    if (geom.kind === "cylinder") this.cylinder(radius, -half, half, sides, geom);
    else if (geom.kind === "capsule") this.capsule(0.98 * radius, half, sides, geom); // or it flickers through its joint
    else if (geom.kind === "sphere") this.capsule(radius, 0, sides, geom);
    else if (geom.kind === "mesh") for (const triangle of geom.triangles) this.face(triangle, geom);
    else this.box(geom.size, geom);
    return this;
  }
}

// Lines on the table, 5 cm apart.
export function grid(centre) {
  const mesh = new Mesh();
  const [x, y] = centre.map((value) => Math.round(value * 20) / 20);
  const strip = (left, low, right, high) => mesh.face([[left, low, 0], [right, low, 0], [right, high, 0], [left, high, 0]]);
  for (let line = -8; line <= 8; line++) {
    const [at, half] = [line / 20, 0.0007];
    strip(x + at - half, y - 0.4, x + at + half, y + 0.4);
    strip(x - 0.4, y + at - half, x + 0.4, y + at + half);
  }
  return mesh;
}

// Markers, of unit radius and height.
export const rod = () => new Mesh().cylinder(1, 0, 1, 6);
export const cone = () => new Mesh().lathe([[0, 0, 0, -1], [1, 0, 0, -1], [0, 1, 0, 1]], 12);
export const ring = () => new Mesh().lathe([[0.86, 0, 0, 1], [1, 0, 0, 1], [1, 1, 0, 1], [0.86, 1, 0, 1], [0.86, 0, 0, 1]], 28);
