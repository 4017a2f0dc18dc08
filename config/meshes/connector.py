"""Writes the example's two meshes, in millimetres and as assembled, as CAD would export them."""

from pathlib import Path

from manifold3d import CrossSection, JoinType, Manifold

from sim_training.fixtures.solids import Piece, to_stl

GAP, CHAMFER, DEPTH = 0.1, 0.5, 10.0  # the gap is on each side

shell = CrossSection([[(-6, -4.5), (6, -3), (6, 3), (-6, 4.5)]])
body = Manifold.cube((18, 12, 22), center=True).translate((0, 0, 11 + 3))
plug = shell.extrude(DEPTH + 4).translate((0, 0, -DEPTH)) + body

hole = shell.offset(GAP, JoinType.Miter)
rings = ((hole, -CHAMFER), (hole.offset(CHAMFER + 1, JoinType.Miter), 1.0))
funnel = Manifold.hull_points([(x, y, z) for ring, z in rings for x, y in ring.to_polygons()[0]])
ears = CrossSection.batch_hull([CrossSection.circle(7, 32).translate((x, 0)) for x in (-25, 25)])
for x in (-25, 25):
    ears -= CrossSection.circle(2.2, 24).translate((x, 0))
housing = CrossSection.square((34, 28), center=True).extrude(DEPTH + 4) + ears.extrude(4)
socket = housing.translate((0, 0, -DEPTH - 4)) - hole.extrude(20).translate((0, 0, -DEPTH)) - funnel

for name, solid in (("connector_plug", plug), ("connector_socket", socket)):
    Path(__file__).with_name(f"{name}.stl").write_bytes(to_stl(Piece(name, solid, "")))
