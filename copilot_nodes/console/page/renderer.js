// Draws the scene with WebGL: the bodies, their shadows, and over them what cannot be seen.

import { IDENTITY, UP, add, along, length, matrixOf, multiply, poseMatrix, scale, sub, unit } from "./maths.js";
import { Mesh, cone, grid, ring, rod } from "./meshes.js";

// Light is worked out per vertex, since without a graphics card every pixel is dear.
const VERTEX = `#version 300 es
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 colour;
uniform mat4 camera, model;
uniform vec4 paint, cut;
uniform vec3 light;
out vec3 shade;
out float kept;
void main() {
  vec4 world = model * vec4(position, 1);
  vec3 facing = normalize(mat3(model) * normal + 1e-9);
  float lit = 0.52 + 0.14 * facing.z + 0.55 * max(dot(facing, light), 0.0);
  shade = mix(colour * lit, paint.rgb, paint.a);
  kept = dot(cut, world);
  gl_Position = camera * world;
}`;
const fragment = (cuts) => `#version 300 es
precision highp float;
in vec3 shade;
in float kept;
out vec4 pixel;
void main() { ${cuts ? "if (kept < 0.0) discard;" : ""} pixel = vec4(shade, 1); }`;

const TABLE = [0.16, 0.195, 0.25];
const LINES = [0.215, 0.255, 0.32];
const SHADOW = [0.115, 0.14, 0.185];
const SECTION = [0.4, 0.45, 0.53];
const FLAT = matrixOf([1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0]);

export class Renderer {
  constructor(gl, scene) {
    this.gl = gl;
    [this.plain, this.cutting] = [false, true].map((cuts) => this.program(fragment(cuts)));
    this.bodies = scene.bodies.map(({ role, geoms }) => ({
      role, ...this.upload(geoms.reduce((mesh, geom) => mesh.geom(geom), new Mesh())),
    }));
    [this.grid, this.rod, this.cone, this.ring] = [grid(scene.centre), rod(), cone(), ring()].map((mesh) => this.upload(mesh));
  }

  program(source) {
    const { gl } = this;
    const program = gl.createProgram();
    for (const [kind, text] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, source]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    const names = ["camera", "model", "paint", "cut", "light"];
    return { program, ...Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(program, name)])) };
  }

  upload({ vertices, indices }) {
    const { gl } = this;
    const array = gl.createVertexArray();
    gl.bindVertexArray(array);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(vertices), gl.STATIC_DRAW);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(indices), gl.STATIC_DRAW);
    for (const index of [0, 1, 2]) {
      gl.enableVertexAttribArray(index);
      gl.vertexAttribPointer(index, 3, gl.FLOAT, false, 36, 12 * index);
    }
    return { array, count: indices.length };
  }

  use(program, { camera, light }) {
    this.current = program;
    this.gl.useProgram(program.program);
    this.gl.uniformMatrix4fv(program.camera, false, camera);
    this.gl.uniform3fv(program.light, light);
  }

  // With a `colour`, the mesh is painted flat in it.
  mesh({ array, count }, model, colour) {
    const { gl, current } = this;
    gl.uniformMatrix4fv(current.model, false, model);
    gl.uniform4fv(current.paint, colour ? [...colour, 1] : [0, 0, 0, 0]);
    gl.bindVertexArray(array);
    gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, 0);
  }

  // A view has a `box` of pixels, a `camera` matrix, a `light`, and a `pixel` size in metres. With
  // a `cut` plane it is a close-up, which leaves out the arm and shows the fixed part in section.
  render(view, frame, marks, background = [...TABLE, 1]) {
    const { gl } = this;
    gl.viewport(...view.box);
    gl.scissor(...view.box);
    gl.enable(gl.SCISSOR_TEST);
    gl.clearColor(...background);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const bodies = this.bodies
      .map((body, index) => ({ ...body, model: frame.bodies[index] && poseMatrix(frame.bodies[index]) }))
      .filter(({ model, count, role }) => model && count && !(view.cut && role === "arm"));
    const sectioned = ({ role }) => view.cut && role === "fixed";

    this.use(this.plain, view);
    gl.disable(gl.DEPTH_TEST);
    gl.enable(gl.CULL_FACE);
    if (!view.cut) {
      for (const body of bodies) if (body.role !== "arm") this.mesh(body, multiply(FLAT, body.model), SHADOW);
      this.mesh(this.grid, IDENTITY, LINES);
    }
    gl.enable(gl.DEPTH_TEST);
    for (const body of bodies) if (!sectioned(body)) this.mesh(body, body.model);
    if (view.cut) this.section(view, bodies.filter(sectioned));
    gl.disable(gl.DEPTH_TEST);
    gl.disable(gl.CULL_FACE);
    for (const mark of marks) this.mark(mark, view);
    gl.disable(gl.SCISSOR_TEST);
  }

  // Through a cut one sees the backs of faces. Painted flat, they look like the cut itself.
  section(view, bodies) {
    const { gl } = this;
    this.use(this.cutting, view);
    gl.uniform4fv(this.cutting.cut, view.cut);
    for (const body of bodies) this.mesh(body, body.model);
    gl.cullFace(gl.FRONT);
    gl.enable(gl.POLYGON_OFFSET_FILL);
    gl.polygonOffset(0, -200); // where two pieces touch
    for (const body of bodies) this.mesh(body, body.model, SECTION);
    gl.disable(gl.POLYGON_OFFSET_FILL);
    gl.cullFace(gl.BACK);
    this.use(this.plain, view);
  }

  mark({ kind, from, to, axis = UP, radius, colour, pixels }, { pixel }) {
    if (kind === "ring") {
      const thick = scale(axis, 2 * pixel);
      return this.mesh(this.ring, along(sub(from, scale(thick, 0.5)), thick, Math.max(radius, 11 * pixel)), colour);
    }
    const span = pixels ? scale(axis, pixels * pixel) : sub(to, from);
    if (kind === "line") return this.mesh(this.rod, along(from, span, 0.6 * pixel), colour);
    const head = scale(unit(span), Math.min(11 * pixel, length(span)));
    this.mesh(this.rod, along(from, sub(span, head), 1.8 * pixel), colour);
    this.mesh(this.cone, along(sub(add(from, span), head), head, 5 * pixel), colour);
  }
}
