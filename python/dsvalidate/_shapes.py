"""Finds the labels in a sample or a batch, by the names and shapes that the usual libraries give them.

No library is imported, and of an image only the shape is read. The binary judges the values.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

IMAGES = ("image", "img", "pixel_values", "images")
HOLDERS = ("objects", "labels", "target", "targets", "bounding_boxes", "annotations", "annotation")
BOXES = ("boxes", "bboxes", "bbox", "groundtruth_boxes")
CATEGORIES = ("category", "categories", "category_id", "category_ids")
CLASSES = ("labels", "class_labels", "cls", "classes", *CATEGORIES, "label", "groundtruth_classes")
NAMES = ("im_file", "file_name", "filename", "image/filename", "image_id")
SEQUENCES = (list, tuple)


class Convention(NamedTuple):
    box_format: str
    normalized: bool


CORNERS = Convention("xyxy", False)
COCO = Convention("xywh", False)
CENTRES = Convention("cxcywh", True)


class Sample(NamedTuple):
    fields: dict[str, Any]  # Those of its line in the format `samples`.
    implied: Convention | None = None  # By the library whose shape it has.
    marked: Any = None  # The BoundingBoxFormat that torchvision's BoundingBoxes state.
    pixel_points: bool = False  # Albumentations keeps keypoints in pixels, whatever the boxes are in.


class UnknownShape(Exception):
    """The message says what is amiss, and may be empty."""


def samples_in(item: Any) -> list[Sample]:
    """One for each image of a sample or a batch."""
    if isinstance(item, Mapping):
        if _key(item, BOXES) is None:
            for key in HOLDERS:
                if _holds_targets(item.get(key)) and not (key == "labels" and "keypoints" in item):
                    return _from_targets(item, item[key])
        return _from_columns(item, item)
    if not isinstance(item, SEQUENCES) or not item:
        raise UnknownShape
    if _is_sample(item[0]):
        return [sample for each in item for sample in samples_in(each)]
    if len(item) < 2:
        raise UnknownShape
    about = item[0] if isinstance(item[0], Mapping) else {"image": item[0]}
    if _holds_targets(item[1]):
        return _from_targets(about, item[1])
    if not _are_boxes(item[1], batched=True):
        raise UnknownShape
    return _from_columns(about, dict(zip(("bboxes", "labels"), item[1:])))


def outline(item: Any, depth: int = 3) -> str:
    """The keys and shapes of an item, for a message."""
    if isinstance(item, Mapping) and depth:
        return "{" + ", ".join(f"{key!r}: {outline(item[key], depth - 1)}" for key in list(item)[:20]) + "}"
    if isinstance(item, SEQUENCES) and depth:
        return (
            "[" + ", ".join([outline(each, depth - 1) for each in item[:3]] + ["..."] * (len(item) > 3)) + "]"
        )
    return type(item).__name__ + (str(tuple(item.shape)) if hasattr(item, "shape") else "")


def plain(value: Any) -> Any:
    """An array as lists or a number. Any other value stays as it is."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "to_list"):  # TensorFlow's RaggedTensor.
        return value.to_list()
    return plain(value.numpy()) if hasattr(value, "numpy") else value


def _key(mapping: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    for key in keys:
        if key in mapping:
            return key
    return None


def _get(mapping: Mapping[str, Any], keys: Sequence[str]) -> Any:
    key = _key(mapping, keys)
    return None if key is None else mapping[key]


def _shape(value: Any) -> tuple[Any, ...]:
    """Of an array, or of nested lists by their first item that is not empty."""
    if isinstance(value, SEQUENCES):
        for each in value:
            if not isinstance(each, SEQUENCES) or each:
                return (len(value), *_shape(each))
        return (len(value), 0) if value else (0,)
    return tuple(getattr(value, "shape", ()))


def _width(row: Any) -> int:
    return len(row) if isinstance(row, SEQUENCES) else (*_shape(row), 0)[0]


def _is_sample(value: Any) -> bool:
    """Rather than the image, or the images, of a pair."""
    if isinstance(value, Mapping):
        return _key(value, (*BOXES, *HOLDERS, "keypoints")) is not None
    if not isinstance(value, SEQUENCES) or len(value) < 2 or isinstance(value[0], (Mapping, *SEQUENCES)):
        return False
    return (isinstance(value[1], (Mapping, list)) and _holds_targets(value[1])) or _are_boxes(value[1])


def _are_boxes(value: Any, batched: bool = False) -> bool:
    """Those of one image or, if `batched`, perhaps of several."""
    shape = _shape(value)
    if batched and len(shape) == 3:
        return all(map(_are_boxes, value)) if isinstance(value, SEQUENCES) else shape[2] in (0, 4)
    return shape == (0,) or (len(shape) == 2 and shape[1] in (0, 4))


def _holds_targets(value: Any) -> bool:
    if isinstance(value, SEQUENCES):
        return all(map(_holds_targets, value))
    return isinstance(value, (dict, Mapping))


# Images


def _sides(image: Any) -> tuple[Any, ...]:
    """The shape, with Pillow's turned into an array's. Empty where the image is a path or still encoded."""
    image = getattr(image, "tensors", image)  # A padded batch, in DETR and in torchvision.
    if hasattr(image, "getbands"):
        return image.height, image.width, 1
    if isinstance(image, SEQUENCES):
        return (len(image), *_sides(image[0])) if image else (0,)
    return tuple(getattr(image, "shape", ()))


def _size(sides: Sequence[Any]) -> dict[str, Any]:
    if len(sides) not in (2, 3) or None in sides:
        return {}
    # The channels are at the shorter end.
    height, width = sides[1:] if len(sides) == 3 and sides[0] <= sides[2] else sides[:2]
    return {"width": int(width), "height": int(height)}


def _describe_one(about: Mapping[str, Any]) -> dict[str, Any]:
    """The image's size and name. Its real size counts, since a transform leaves a declared one stale."""
    fields = _size(_sides(_get(about, IMAGES)))
    if not fields and "width" in about and "height" in about:
        fields = {"width": plain(about["width"]), "height": plain(about["height"])}
    _name(fields, _get(about, NAMES))
    return fields


def _name(fields: dict[str, Any], name: Any) -> None:
    if name is None:
        return
    name = plain(name)
    if isinstance(name, list) and len(name) == 1:
        name = name[0]
    if isinstance(name, (str, bytes, int)):
        fields["image"] = name


def _describe_each(about: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    images = _get(about, IMAGES)
    if isinstance(images, SEQUENCES):
        described = [_size(_sides(image)) for image in images]
    elif sides := _sides(images):
        size = _size(sides[1:])
        described = [dict(size) for _ in range(count if sides[0] is None else sides[0])]
    else:
        described = [{} for _ in range(count)]
    if len(described) != count:
        raise UnknownShape(f"it has {len(described)} images, and labels for {count}")
    names, widths, heights = (_column(_get(about, keys), count) for keys in (NAMES, ["width"], ["height"]))
    for fields, name, width, height in zip(described, names, widths, heights):
        if not fields and width is not None:
            fields.update(width=width, height=height)
        _name(fields, name)
    return described


def _column(values: Any, count: int) -> Sequence[Any]:
    values = plain(values)
    return values if isinstance(values, SEQUENCES) and len(values) == count else [None] * count


# Targets


def _from_targets(about: Mapping[str, Any], targets: Any) -> list[Sample]:
    """`targets` is one image's, or a list with one for each image."""
    if isinstance(targets, Mapping) and "annotation" not in targets:
        return _from_columns(about, targets)
    if isinstance(targets, Mapping) or all(map(_is_annotation, targets)):
        return [_from_target(_describe_one(about), targets)]
    return list(map(_from_target, _describe_each(about, len(targets)), targets))


def _is_annotation(entry: Any) -> bool:
    """Whether it is one object, as in COCO, and not all the objects of an image."""
    if not isinstance(entry, Mapping):
        return False
    if "bbox" not in entry:
        return "category_id" in entry and not _shape(entry["category_id"])
    shape = _shape(entry["bbox"])
    return len(shape) < 2 and shape != (0,)


def _from_target(fields: dict[str, Any], target: Any) -> Sample:
    if isinstance(target, SEQUENCES):
        if not all(map(_is_annotation, target)):
            raise UnknownShape
        if target:
            _name(fields, target[0].get("image_id"))
        keys = {"bbox", *(key for entry in target for key in entry)}
        target = {key: [entry.get(key) for entry in target] for key in keys}
        if "keypoints" in target:
            target["keypoints"] = [_triples(plain(pose) or []) for pose in target["keypoints"]]
    elif "annotation" in target:
        return _from_voc(fields, target["annotation"])
    return _sample(fields, target)


def _from_voc(fields: dict[str, Any], annotation: Mapping[str, Any]) -> Sample:
    """torchvision's VOCDetection gives the XML as a tree of text."""
    try:
        entries = annotation["object"]
        corners = ("xmin", "ymin", "xmax", "ymax")
        fields["boxes"] = [[float(entry["bndbox"][name]) for name in corners] for entry in entries]
        fields["labels"] = [entry["name"] for entry in entries]
    except (KeyError, TypeError, ValueError) as error:
        raise UnknownShape(f"it is not as Pascal VOC has it ({error!r})") from error
    _name(fields, annotation.get("filename"))
    return Sample(fields, CORNERS)


def _from_columns(about: Mapping[str, Any], target: Mapping[str, Any]) -> list[Sample]:
    """`target` has a list for each field: of one image, or of all the images of a batch."""
    sides = _sides(_get(about, IMAGES))
    if len(_shape(_get(target, BOXES))) > 3:
        raise UnknownShape("its boxes have more dimensions than those of a batch")
    if "batch_idx" in target and len(sides) == 4:
        rows = _split_by_owner(target, sides[0])
    elif len(sides) == 4 or len(_shape(_get(target, BOXES))) == 3:
        rows = _split_stacked(target)
    else:
        return [_sample(_describe_one(about), target)]
    return list(map(_sample, _describe_each(about, len(rows)), rows))


def _per_object(target: Mapping[str, Any], depth: int) -> dict[str, Any]:
    keys = [_key(target, BOXES), _key(target, CLASSES), _key(target, ["keypoints"])]
    if "cls" not in target and keys[0] == "bboxes" and keys[2]:
        keys += [key for key in CLASSES if key in target]  # Some may be the points'.
    for key in CLASSES:
        if key in keys:
            _check_classes(target, key, depth)
    columns = {key: plain(target[key]) for key in keys if key is not None}
    if not all(isinstance(column, SEQUENCES) for column in columns.values()):
        raise UnknownShape
    if keys[0] is None and keys[2] is None:
        raise UnknownShape
    return columns


def _split_by_owner(target: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """Ultralytics has the objects of a batch in one list, and `batch_idx` gives each one's image."""
    columns, owners = _per_object(target, 1), plain(target["batch_idx"])
    if not all(owner in range(count) for owner in set(owners)):
        raise UnknownShape(f"its batch_idx names an image that is not among its {count}")
    rows: list[dict[str, Any]] = [{key: [] for key in columns} for _ in range(count)]
    for key, column in columns.items():
        if len(column) != len(owners):
            raise UnknownShape(f"it has {len(column)} {key} and {len(owners)} batch_idx")
        for owner, value in zip(owners, column):
            rows[int(owner)][key].append(value)
    return rows


def _split_stacked(target: Mapping[str, Any]) -> list[dict[str, Any]]:
    columns = _per_object(target, 2)
    if len({len(column) for column in columns.values()}) > 1:
        raise UnknownShape("its fields are for different numbers of images")
    rows = [dict(zip(columns, values)) for values in zip(*columns.values())]
    boxes = _get(target, BOXES)
    if hasattr(boxes, "shape") and None not in tuple(boxes.shape):
        for row, count in zip(rows, _column(target.get("num_groundtruth_boxes"), len(rows))):
            kept = _before_padding(row) if count is None else count
            dropped = len(_get(row, BOXES)) - kept
            row.update({key: value[: len(value) - dropped] for key, value in row.items() if _shape(value)})
    # They show which library it is from.
    signs = {key: None for key in ("orig_size", "bbox_mode", "image") if key in target}
    return [{**row, **signs} for row in rows]


def _before_padding(row: Mapping[str, Any]) -> int:
    """A dense batch fills up each image with class -1, or with boxes of 0 or -1 under class 0."""
    boxes, classes = _get(row, BOXES), _get(row, CLASSES)
    if not isinstance(boxes, list):
        raise UnknownShape
    kept = len(boxes)
    for box, label in zip(reversed(boxes), reversed(_column(classes, kept))):
        values = label if isinstance(label, list) else [label]
        blank = not any(values) and box in ([0] * 4, [-1] * 4)
        if not blank and any(value != -1 for value in values):
            break
        kept -= 1
    return kept


def _class_key(target: Mapping[str, Any]) -> str | None:
    """Albumentations' label fields have any names, and those of the points stand beside the boxes'."""
    if "bboxes" not in target or "cls" in target or len(points := _shape(target.get("keypoints"))) != 2:
        return _key(target, CLASSES)
    lengths = {key: _shape(target[key])[:1] for key in (*CATEGORIES, *CLASSES) if key in target}
    fitting = [key for key, length in lengths.items() if length == _shape(target["bboxes"])[:1]]
    return next(iter(fitting or [key for key, length in lengths.items() if length != points[:1]]), None)


def _check_classes(target: Mapping[str, Any], key: str, depth: int) -> None:
    """By shape alone, so that a mask in their place is not read. An object is `depth` lists deep."""
    shape = _shape(target[key])
    if len(shape) <= depth or shape[depth:] in ((0,), (1,)):
        return
    if len(shape) > depth + 1 or shape[:depth] != _shape(_get(target, (*BOXES, "keypoints")))[:depth]:
        raise UnknownShape(f"its classes have the shape {shape}, which is not a class for each object")


def _class_of(label: Any, first: int) -> Any:
    """Of a row with one value, or a one-hot row, smoothed or not. The binary reports any other."""
    if not isinstance(label, SEQUENCES) and not isinstance(label := plain(label), SEQUENCES):
        return label
    if len(label) == 1:
        return label[0]
    one_hot = all(isinstance(value, (int, float)) and 0 <= value <= 1 for value in label) and any(label)
    return first + label.index(max(label)) if one_hot else label


def _sample(fields: dict[str, Any], target: Mapping[str, Any]) -> Sample:
    """From the lists of one image."""
    if "image" not in fields and "image_id" in target:
        _name(fields, target["image_id"])
    key, class_key = _key(target, BOXES), _class_key(target)
    if key is None and "keypoints" not in target:
        if list(target) != ["image_id"]:
            raise UnknownShape
        return Sample(fields)  # torchvision's COCO wrapper gives this for an image without objects.
    if class_key is not None and (key is not None or _shape(target[class_key])):
        _check_classes(target, class_key, 1)
        labels = plain(target[class_key])
        if isinstance(labels, SEQUENCES) and labels and _shape(labels[0]):
            # The Object Detection API's one-hot rows leave out the background.
            labels = [_class_of(each, int(class_key == "groundtruth_classes")) for each in labels]
        fields["labels"] = labels
    if key is None:
        keypoints = plain(target["keypoints"])
        _add_keypoints(fields, keypoints, flags="image" not in target or not _have_angles(keypoints))
        return Sample(fields)

    boxes = target[key]
    fields["boxes"] = rows = plain(boxes)
    marked = getattr(boxes, "format", None)
    albumentations = key == "bboxes" and class_key != "cls"
    if isinstance(rows, SEQUENCES) and rows and (width := _width(rows[0])) > 4:
        if not albumentations:
            raise UnknownShape(f"its boxes have {width} values; rotated boxes are not checked in memory")
        fields["boxes"] = [row[:4] for row in rows]
        fields.setdefault("labels", [row[4] for row in rows if len(row) > 4])
    # The DETR processors pass keypoints on as they were before the resize, and no loss reads them.
    if target.get("keypoints") is not None and (key, class_key) != ("boxes", "class_labels"):
        _add_keypoints(fields, target["keypoints"], flags=not albumentations)
    if (
        "masks" in target
        and key == "boxes"
        and len(masks := tuple(getattr(target["masks"], "shape", ()))) == 3
    ):
        fields["masks"] = masks[0]
    pixel_points = albumentations and len(_shape(target.get("keypoints"))) == 2
    return Sample(fields, _implied(key, class_key, target), marked, pixel_points)


def _implied(key: str, class_key: str | None, target: Mapping[str, Any]) -> Convention | None:
    if (key, class_key) in (("boxes", "class_labels"), ("bboxes", "cls")):
        return CENTRES
    if key == "groundtruth_boxes":
        return Convention("yxyx", True)
    # The first DETR and detectron2 use the names of torchvision and COCO, with any convention.
    if "orig_size" in target or "bbox_mode" in target:
        return None
    if key == "boxes" and class_key in ("labels", None):
        return CORNERS
    return COCO if key == "bbox" and class_key in CATEGORIES else None


def _triples(values: Sequence[Any]) -> Sequence[Any]:
    """COCO has x, y and visibility in one flat list."""
    if len(_shape(values)) != 1:
        return values
    return [values[start : start + 3] for start in range(0, len(values), 3)]


def _have_angles(keypoints: Any) -> bool:
    """Or sizes or names, as Albumentations' points may, where a pose has its visibility flags."""
    if _shape(keypoints)[1:] != (3,):
        return False
    thirds = [plain(point[2]) for point in keypoints if _width(point) == 3]
    return not any(thirds) or any(third not in (0, 1, 2) for third in thirds)


def scale_points(fields: dict[str, Any]) -> None:
    """From pixels to fractions of the image."""
    width, height = fields.get("width"), fields.get("height")
    if not width or not height:
        raise UnknownShape("its keypoints are in pixels and its boxes are not, and it has no image size")
    try:
        for points in [fields["points"]] if "points" in fields else fields["keypoints"]:
            points[:] = [[plain(x) / width, plain(y) / height] for x, y in points]
    except (TypeError, ValueError) as error:
        raise UnknownShape("its keypoints do not start with two numbers") from error


def _add_keypoints(fields: dict[str, Any], keypoints: Any, flags: bool) -> None:
    """Without `flags`, they are Albumentations': one list for the image, with anything after x and y."""
    keypoints = plain(keypoints)
    shape = _shape(keypoints)
    boxes = _shape(fields["boxes"])[:1] if "boxes" in fields else (1,)
    if len(shape) == 1 and shape[0]:
        fields["keypoints"] = [_triples(keypoints)]
    elif len(shape) == 2 and flags and shape[1] % 3 == 0 and shape[1] != 3:
        fields["keypoints"] = [_triples(plain(pose)) for pose in keypoints]
    elif len(shape) == 2:
        points = keypoints if flags and shape[1] == 3 else [point[:2] for point in keypoints]
        if boxes == (1,) and "boxes" in fields:
            fields["keypoints"] = [points]
        else:
            fields["points"] = points
            if "boxes" not in fields:
                fields.pop("labels", None)  # They are the points'.
    elif flags or keypoints:
        fields["keypoints"] = keypoints
