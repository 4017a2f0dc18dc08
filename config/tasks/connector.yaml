# A trapezoidal connector, from two meshes that were exported as assembled. See docs/own_parts.md.
name: connector
parts:
  kind: mesh
  dimensions:
    held: ../meshes/connector_plug.stl
    fixed: ../meshes/connector_socket.stl
    units: mm
