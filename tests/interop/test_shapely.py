"""What --clip leaves of a polygon is what shapely and pycocotools say was inside the image."""

import json
import random

import shapely
from outlines import HEIGHT, WIDTH, flat, random_polygon, read_polygons, write_polygons
from pycocotools import mask
from support import CliTest

FRAME = shapely.box(0, 0, WIDTH, HEIGHT)


def pixels(parts):
    return mask.decode(mask.merge(mask.frPyObjects([flat(part) for part in parts], HEIGHT, WIDTH)))


class Cutting(CliTest):
    def cut(self, kind, polygons):
        folder = write_polygons(self, kind, polygons)
        self.cli("fix", folder, "--clip", "--insist", "--in-place", status=0)
        return read_polygons(kind, folder)

    def test_parts_are_valid_and_are_the_intersection(self):
        rng = random.Random(7)
        polygons = [random_polygon(rng) for _ in range(500)]
        polygons = [polygon for polygon in polygons if shapely.Polygon(polygon).is_valid]
        objects = self.cut("coco", polygons)
        entries = json.loads((self.dir / "coco/a.json").read_text())["annotations"]
        for before, parts, entry in zip(polygons, objects, entries):
            expected = shapely.Polygon(before) & FRAME
            got = shapely.MultiPolygon([shapely.Polygon(part) for part in parts])
            self.assertTrue(got.is_valid, before)
            self.assertLess((got ^ expected).area, 0.5, before)
            self.assertAlmostEqual(entry["area"], expected.area, delta=0.5)
            x, y, width, height = entry["bbox"]
            for side, wanted in zip((x, y, x + width, y + height), got.bounds):
                self.assertAlmostEqual(side, wanted, delta=0.011)

    def test_pycocotools_fills_the_same_pixels_but_at_the_outline(self):
        rng = random.Random(8)
        polygons = [random_polygon(rng, tangled=i % 2 == 0) for i in range(200)]
        for kind in ("coco", "labelme"):
            for before, parts in zip(polygons, self.cut(kind, polygons)):
                rows, columns = (pixels([before]) != pixels(parts)).nonzero()
                # It rounds vertices to a fifth of a pixel.
                gaps = shapely.distance(shapely.LinearRing(before), shapely.points(columns + 0.5, rows + 0.5))
                self.assertLess(max(gaps, default=0), 0.5, before)
