import json

from support import CliTest, png

SIZE = {"original_width": 200, "original_height": 100}


def box(x=10, y=10, width=40, height=30, rotation=0):
    return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}


def result(value, kind="rectanglelabels", **more):
    labels = {kind: ["dog"]} if kind.endswith("labels") else {}
    return {"type": kind, **SIZE, "value": {**labels, **value}, **more}


def task(*results, image="/data/upload/1/a.png", **more):
    return {"data": {"image": image}, "annotations": [{"result": list(results)}], **more}


class LabelStudio(CliTest):
    def export(self, *tasks):
        return self.write("d/export.json", json.dumps(tasks))

    def found(self, *tasks):
        return [rule for rule, _ in self.defects(self.export(*tasks))]

    def fixed(self, before, *flags):
        path = self.export(before)
        self.cli("fix", path, "--in-place", *flags, status=0)
        return json.loads(path.read_text())

    def test_the_formats_own_conventions_are_no_defects(self):
        broken = [{"result": [result(box(width=-5))]}]
        one = task(
            result(box()),
            result({"points": [[1, 1], [90, 9], [9, 90]]}, "polygonlabels"),
            result({"x": 50, "y": 100, "width": 0.3}, "keypointlabels"),
            result({"x": 5, "y": 5, "radiusX": 9, "radiusY": 9}, "ellipselabels"),
            result({"format": "rle", "rle": [0, 1]}, "brushlabels"),
            result(box(x=20), "rectangle"),
            result({"choices": ["night"]}, "choices"),
            predictions=broken,
            drafts=broken,
        )
        one["annotations"] += [{"result": [result(box())]}, {**broken[0], "was_cancelled": True}]
        self.assertEqual(self.found(one, {"data": {"image": "b.png"}, "annotations": []}), [])
        self.assertEqual(self.counts("d"), [("label-studio", 2, 7)])

    def test_a_box_turns_about_its_corner_in_pixels(self):
        # 40% of the width is 80 px, and so 80% of the height once it hangs down.
        self.assertEqual(self.found(task(result(box(90, 20, 40, 10, 90)))), [])
        self.assertEqual(self.found(task(result(box(90, 30, 40, 10, 90)))), ["box-out-of-bounds"])
        self.assertEqual(self.found(task(result(box(90, 20, 40, 10, 270)))), ["box-out-of-bounds"])

    def test_a_broken_result_is_named(self):
        for broken, rule in [
            (result(box()), "box-duplicate"),
            (result(box(width=0)), "box-empty"),
            ({**result(box(width=0)), "type": None}, "box-empty"),
            (result(box(x=None)), "box-not-finite"),
            (result(box(x="20")), "field-type"),
            (result({"x": 1, "y": 1, "width": 9}), "field-missing"),
            (result({**box(), "rectanglelabels": []}), "field-missing"),
            (result({"points": [[1, 1], [90, 9]]}, "polygonlabels"), "mask-invalid"),
            (result({"x": 120, "y": 9}, "keypointlabels"), "keypoint-out-of-bounds"),
            ("box", "field-type"),
        ]:
            with self.subTest(broken):
                self.assertEqual(self.found(task(result(box()), broken)), [rule])

    def test_findings_and_fixes_speak_in_percent(self):
        before = task(result(box(x=70.5, width=33.25)))
        message = self.json("lint", self.export(before))["findings"][0]["message"]
        self.assertIn("xmax 103.75 is 3.75 past the right edge of [0, 100] (x 70.5,", message)
        self.assertIn("29.5", json.dumps(self.json("fix", "d", "--dry-run")["changes"]))
        self.assertEqual(self.fixed(before), [task(result(box(x=70.5, width=29.5)))])

    def test_pixels_are_not_rewritten(self):
        tasks = [task(result(box(120 + i, 20, 60, 70)), image=f"{i}.png") for i in range(20)]
        path = self.export(*tasks)
        self.cli("fix", path, "--in-place", "--all", status=(1, 2))
        self.assertEqual(json.loads(path.read_text()), tasks)

    def test_the_results_of_one_region_are_one_object_and_change_together(self):
        def region(value, name):
            return [result(value, kind, id=name) for kind in ("rectangle", "labels", "textarea")]

        link = {"type": "relation", "from_id": "a", "to_id": "b"}
        before = task(*region(box(x=50, width=-40), "a"), *region(box(height=0), "b"), link)
        self.assertEqual(self.found(before), ["box-swapped", "box-empty"])
        self.assertEqual(self.counts("d"), [("label-studio", 1, 2)])
        self.assertEqual(self.fixed(before, "--all", "--insist"), [task(*region(box(), "a"))])

    def test_a_polygon_is_cut_in_percent_in_each_of_its_results(self):
        value = {"points": [[50.5, 10], [103, 10], [103, 60], [50.5, 60]]}
        (after,) = self.fixed(task(result(value, "polygon", id="a"), result(value, "labels", id="a")))
        points = [sorted(one["value"]["points"]) for one in after["annotations"][0]["result"]]
        self.assertEqual(points, [[[50.5, 10], [50.5, 60], [100, 10], [100, 60]]] * 2)

    def test_a_size_is_set_in_every_result(self):
        self.write("d/a.png", png(200, 100))
        results = [result(box()), result(box(x=20))]
        before = task(*({**one, "original_width": 1, "original_height": 1} for one in results))
        self.assertEqual(self.fixed(before, "--fix-sizes"), [task(*results)])

    def test_an_image_is_found_by_its_address(self):
        self.write("d/images/a cat.png", png(200, 100))
        for address in [
            "/data/upload/3/5e2cfa6e-a cat.png",
            "/data/local-files/?d=pets/a%20cat.png",
            "https://bucket.example/pets/a%20cat.png?Signature=secret",
            "s3://bucket/a cat.png",
        ]:
            with self.subTest(address):
                path = self.export(task(result(box(width=0)), image=address))
                self.assertEqual(self.rules(path), {"box-empty": 1})
                self.assertNotIn("secret", self.cli("lint", path).stdout)

    def test_the_older_and_the_shorter_export(self):
        broken = result(box(width=0))
        for entry in [
            {"data": {"img": "a.png"}, "completions": [{"result": [broken]}]},
            {"image": "a.png", "annotation_id": 1, "label": [{**broken["value"], **SIZE}]},
        ]:
            with self.subTest(entry):
                self.assertEqual(self.found(entry), ["box-empty"])
                self.assertEqual(self.counts("d"), [("label-studio", 1, 1)])

    def test_a_file_that_is_no_json_is_one_finding(self):
        text = json.dumps([task(result(box()))])
        for broken in (text[:-9], "// checked\n" + text):
            self.write("d/export.json", broken)
            self.assertEqual(self.rules("d"), {"file-malformed": 1})

    def test_a_project_of_text_is_no_dataset(self):
        answer = {"from_name": "mood", "type": "choices", "value": {"choices": ["glad"]}}
        self.export({"data": {"text": "hello"}, "annotations": [{"result": [answer]}]})
        self.cli("lint", "d", status=2)

    def test_it_is_known_whatever_its_first_results_are(self):
        names = {"from_name": "a", "to_name": "b"}
        answer = {"type": "choices", "value": {"choices": ["empty"]}, **names}
        tasks = [task(answer, image=f"{i}.png") for i in range(1000)]
        path = self.export(*tasks, task(result(box(width=0))))
        for given in (path, "d"):
            self.assertEqual([rule for rule, _ in self.defects(given)], ["box-empty"])
            self.assertIn("choices", str(self.json("lint", given)["remarks"]))
        self.write("d/a.mp4", b"\0\0\0\x18ftypmp42")
        moving = {"type": "videorectangle", "value": {"sequence": [box()]}, **names}
        self.export({**task(moving), "data": {"video": "/a.mp4"}})
        self.assertIn("boxes of a video are not read", self.cli("lint", "d", status=0).stdout)

    def test_every_result_has_the_same_size(self):
        other = result(box(x=50), original_width=640)
        self.assertEqual(self.found(task(result(box()), other)), ["image-size-mismatch"])

    def test_an_ellipse_outside_the_image_is_named(self):
        ellipse = result({"x": 120, "y": 5, "radiusX": 9, "radiusY": 9}, "ellipselabels")
        self.assertEqual(self.found(task(result(box()), ellipse)), ["mask-empty"])

    def test_a_parent_is_not_dropped(self):
        point = result({"x": 5, "y": 5}, "keypointlabels", id="k", parentID="a")
        before = task(result(box(width=0), id="a"), point, result(box(x=50), id="c"))
        path = self.export(before)
        self.assertIn("parentID", self.cli("fix", path, "--in-place", "--all", "--insist", status=1).stdout)
        self.assertEqual(json.loads(path.read_text()), [before])
