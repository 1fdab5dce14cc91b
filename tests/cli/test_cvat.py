from datasets import Image, voc_xml
from support import CliTest, png

LABELS = "".join(
    f"<label><name>{name}</name>{more}</label>"
    for name, more in [("car", ""), ("night", ""), ("cat", "")]
    + [(part, "<parent>cat</parent>") for part in ("nose", "ear", "tail")]
)
SIZE = "<original_size><width>200</width><height>100</height></original_size>"


def export(*rows, meta=f"<task><labels>{LABELS}</labels>{SIZE}</task>"):
    """The rows start on line 3."""
    return "\n".join(["<annotations>", f"<meta>{meta}</meta>", *rows, "</annotations>\n"])


def image(*shapes, more='name="a.png" width="200" height="100"'):
    return "\n".join([f'<image id="0" {more}>', *shapes, "</image>"])


def box(corners=(10, 10, 90, 60), more='label="car"'):
    return '<box {} xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(more, *corners)


def track(*shapes, more='id="0"'):
    return "\n".join([f'<track {more} label="car">', *shapes, "</track>"])


def skeleton(ear):
    points = [("tail", 0, "90,50"), ("nose", 1, "-5,-5")]
    inside = "".join(f'<points label="{n}" outside="{o}" points="{p}"/>' for n, o, p in points)
    return f'<skeleton label="cat">{inside}<points label="ear" {ear}/></skeleton>'


class Images(CliTest):
    def test_the_formats_own_conventions_are_no_defects(self):
        cuboid = " ".join(
            f'{axis}{corner}{face}="9"'
            for axis in "xy"
            for corner in ("tl", "bl", "tr", "br")
            for face in "12"
        )
        shapes = [
            box(),
            box((150, 40, 230, 50), 'label="car" rotation="90.00"'),  # Upright, it would end past the edge.
            '<polygon label="car" points="1,1;90,9;9,90"/>',
            '<polyline label="car" points="1,1;1,90"/>',
            '<points label="car" points="5,5"/>',
            '<ellipse label="car" cx="5" cy="5" rx="20" ry="10"/>',
            f'<cuboid label="car" {cuboid}/>',
            '<mask label="car" rle="1, 399" left="180" top="80" width="20" height="20"/>',
            skeleton('outside="0" occluded="1" points="20,30"'),
            '<tag label="night"/>',
        ]
        path = self.write("annotations.xml", export(image(*shapes)))
        self.assertEqual((self.counts(path), self.defects(path)), ([("cvat", 1, 9)], []))
        self.assertEqual(self.json("lint", path)["datasets"][0]["keypoints"], 2)

    def test_a_broken_shape_is_named(self):
        for shape, rule in [
            (box((90, 10, 10, 60), 'label="car" rotation="10"'), "box-swapped"),
            (box((20, 0, 180, 20), 'label="car" rotation="90"'), "box-out-of-bounds"),
            (box(more='label="bus"'), "label-unknown"),
            (box(more=""), "field-missing"),
            ('<box label="car" xtl="1" ytl="1" xbr="9"/>', "field-missing"),
            ('<polygon label="car" points="1,1;90,9"/>', "mask-invalid"),
            ('<polygon label="car" points="1,1,90,9,9,90"/>', "field-type"),
            ('<mask label="car" rle="1, 999" left="0" top="0" width="20" height="20"/>', "mask-invalid"),
            ('<ellipse label="car" cx="5" cy="5" rx="0" ry="10"/>', "mask-invalid"),
            ('<ellipse label="car" cx="5" cy="5" rx="-5" ry="10"/>', "mask-invalid"),
            ('<ellipse label="car" cx="220" cy="50" rx="40" ry="10" rotation="90"/>', "mask-empty"),
            ('<polyline label="car" points="-90,9;-8,80"/>', "mask-empty"),
            ('<points label="car" points="-9,50;209,50"/>', "keypoint-out-of-bounds"),
            (skeleton('outside="0" points="250,30"'), "keypoint-out-of-bounds"),
            ("<box", "file-malformed"),
        ]:
            with self.subTest(shape):
                path = self.write("annotations.xml", export(image(box(), shape)))
                self.assertEqual(self.defects(path), [(rule, 6 if shape == "<box" else 5)])

    def fixed(self, text, *flags):
        path = self.write("annotations.xml", text)
        self.cli("fix", path, "--in-place", *flags, status=0)
        return path.read_text()

    def test_a_broken_point_is_hidden(self):
        self.assertEqual(
            self.fixed(export(image(skeleton('outside="0" points="nan,30"')))),
            export(image(skeleton('outside="1" points="0.00,0.00"'))),
        )

    def test_a_polygon_is_cut_at_the_edge(self):
        text = self.fixed(export(image('<polygon label="car" points="100,10;204,10;204,60;100,60"/>')))
        points = text.split('points="')[1].split('"')[0].split(";")
        self.assertEqual(sorted(points), ["100,10", "100,60", "200,10", "200,60"])

    def test_a_size_is_set_or_added(self):
        self.write("images/a.png", png(200, 100))
        self.assertEqual(
            self.fixed(export(image(box(), more='name="a.png" width="0"')), "--fix-sizes"),
            export(image(box(), more='name="a.png" width="200"')).replace("<image", '<image height="100"'),
        )

    def test_decimal_commas_are_one_finding_and_are_mended(self):
        text = export(image(box(("90,50", "10,00", "10,25", "60,00"))))
        self.assertEqual(self.defects(self.write("a.xml", text)), [("text-syntax", 4), ("box-swapped", 4)])
        self.assertEqual(self.fixed(text, "--all"), export(image(box(("10.25", "10.00", "90.50", "60.00")))))

    def test_each_subset_has_its_own_images(self):
        subsets = ("Train", "Validation")
        rows = [image(box(), more=f'name="a.png" subset="{s}" width="200" height="100"') for s in subsets]
        self.write("d/annotations.xml", export(*rows))
        for seed, subset in enumerate(subsets):
            self.write(f"d/images/{subset}/a.png", png(200, 100, seed))
        self.assertEqual(self.rules("d"), {})
        self.write("d/images/Validation/a.png", png(200, 100, 0))
        self.assertEqual(self.rules("d"), {"split-leak": 1})

    def test_it_is_found_among_voc_files(self):
        for i in range(100):
            self.write(f"d/{i}.xml", voc_xml(Image(f"{i}.png")))
        self.write("d/annotations.xml", export(image(box())))
        self.assertEqual(sorted(self.counts("d")), [("cvat", 1, 1), ("voc", 100, 0)])


class Video(CliTest):
    PARKED = track(
        *(box(more=f'frame="{frame}"') for frame in range(3)), box((9, 9, 0, 0), 'frame="3" outside="1"')
    )

    def test_a_frame_gathers_the_shapes_of_all_tracks(self):
        late = track(box((100, 10, 205, 60), 'frame="2"'), more='id="1"')
        path = self.write("annotations.xml", export(self.PARKED, late))
        self.assertEqual(self.counts(path), [("cvat", 3, 4)])
        (finding,) = [f for f in self.json("lint", path)["findings"] if f["severity"] != "note"]
        self.assertEqual(
            [finding[key] for key in ("rule", "image", "line")], ["box-out-of-bounds", "frame_000002", 10]
        )

    def test_each_video_of_a_project_has_its_own_frames_and_size(self):
        tasks = f"<task><id>1</id>{SIZE}</task><task><id>2</id>{SIZE.replace('200', '400')}</task>"
        tracks = [track(box((100, 10, 205, 60), 'frame="0"'), more=f'task_id="{task}"') for task in (1, 2)]
        path = self.write(
            "annotations.xml", export(*tracks, meta=f"<project><tasks>{tasks}</tasks></project>")
        )
        self.assertEqual(
            (self.counts(path), self.defects(path)), ([("cvat", 2, 2)], [("box-out-of-bounds", 4)])
        )

    def test_a_track_is_renamed_with_its_label(self):
        path = self.write("annotations.xml", export(self.PARKED))
        self.cli("fix", path, "--in-place", "--map-class", "car=van", status=0)
        self.assertEqual(path.read_text(), export(self.PARKED).replace("car", "van"))

    def test_a_track_goes_with_its_last_shape(self):
        good, click, end = (
            box((5, 5, 50, 50), 'frame="0"'),
            box((9, 9, 9, 9), 'frame="1"'),
            box(more='frame="2" outside="1"'),
        )
        path = self.write("annotations.xml", export(self.PARKED, track(good, click, end), track(click, end)))
        self.cli("fix", path, "--in-place", "--drop-invalid", "--insist", status=0)
        self.assertEqual(path.read_text(), export(self.PARKED, track(good, end)))

    def test_the_neighbours_of_a_dropped_keyframe_become_keyframes(self):
        def video(frames):
            """K is a keyframe and i is interpolated. X and x are such, and empty."""
            shapes = [
                box(
                    (9, 9, 9 if kind in "Xx" else 50, 50), f'frame="{frame}" keyframe="{int(kind.isupper())}"'
                )
                for frame, kind in enumerate(frames)
                if kind != " "
            ]
            return export(self.PARKED, track(*shapes))

        for before, after in [
            ("XiiK", " KiK"),
            ("KiiX", "KiK "),
            ("KiixXxiiK", "KiK   KiK"),
            ("KiXiXiK", "KK K KK"),
            ("KixiK", "Ki iK"),
        ]:
            with self.subTest(before):
                path = self.write("annotations.xml", video(before))
                self.cli("fix", path, "--in-place", "--drop-invalid", "--insist", status=0)
                self.assertEqual(path.read_text(), video(after))

    def test_a_track_has_one_known_shape_a_frame(self):
        twice = track(box(more='frame="0"'), box((100, 10, 150, 60), 'frame="0"'))
        path = self.write("annotations.xml", export(twice, track('<rect frame="0"/>')))
        self.assertEqual(self.defects(path), [("field-type", 5)])
        self.assertIn("knows no shape", self.cli("lint", path).stdout)
