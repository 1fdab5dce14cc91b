"""Keyword options, and the flags that they become. Defaults and the checking of values are the binary's."""

import difflib
import io
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Optional, TypedDict, Union

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Paths = Union[Path, Iterable[Path]]
Names = Union[str, Iterable[str]]
Renames = Union[Mapping[str, str], Mapping[int, Union[str, int]], str, Iterable[str]]


class CommonOptions(TypedDict, total=False):
    """What `lint` and `fix` both take."""

    input_format: Optional[str]
    encoding: Optional[str]
    exclude: Optional[Paths]
    pipeline: Optional[Path]
    model: Optional[str]
    label_map: Optional[Path]
    images: Optional[Path]
    image_check: Optional[Literal["none", "header", "decode"]]
    config: Optional[Path]
    no_config: bool
    jobs: Optional[int]
    select: Optional[Names]
    ignore: Optional[Names]
    min_iou: Optional[float]
    fail_on: Optional[Literal["error", "warning", "note", "never"]]
    max_findings: Optional[int]
    baseline: Optional[Path]
    no_baseline: bool


class LintOptions(CommonOptions, total=False):
    """The keywords of lint(): the flags of `dsvalidate lint`."""

    min_size: Union[str, float, None]
    write_baseline: Optional[Path]
    baseline_all: bool
    cache: Optional[Path]


class Repairs(TypedDict, total=False):
    fix_text: bool
    fix_paths: bool
    fix_fields: bool
    map_class: Optional[Renames]
    align_classes: bool
    swap_coords: bool
    clip: bool
    clear_keypoints: bool
    normalize: bool
    fix_sizes: bool
    relabel: bool
    drop_invalid: bool
    min_size: Union[str, float, None]
    drop: Optional[Names]
    drop_empty_images: bool
    sync_from: Optional[Literal["h5", "csv"]]
    all: bool


class FixOptions(CommonOptions, Repairs, total=False):
    """The keywords of fix(): the flags of `dsvalidate fix`."""

    insist: bool
    output: Optional[Path]
    in_place: bool
    force: bool
    dry_run: bool


def flags(options: Mapping[str, Any], kind: type) -> list[str]:
    """The flags for `options`, whose keys must be those of the TypedDict `kind`.

    None, and False for a switch, give no flag. A list gives one for each item.
    """
    types = kind.__annotations__
    words: dict[str, list[str]] = {}
    for name, value in options.items():
        if name not in types:
            guess = "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, types, 1))
            raise TypeError(f"unexpected keyword argument {name!r}{guess}")
        flag = "--" + name.replace("_", "-")
        if types[name] is bool:
            if value not in (True, False, None):  # in_place="no" must not count as true.
                raise TypeError(f"{name} takes True or False, not {value!r}")
            words[name] = [flag] if value else []
        else:
            if types[name] == Optional[Renames] and isinstance(value, Mapping):
                value = [_renaming(name, old, new) for old, new in value.items()]
            texts = [] if value is None else [_text(name, item) for item in _items(value)]
            if len(texts) > 1 and types[name] not in (Optional[Names], Optional[Paths], Optional[Renames]):
                raise TypeError(f"{name} takes one value, not {len(texts)}")
            # Joined, a value cannot be taken for a flag. An empty one would take the next word instead.
            words[name] = [word for text in texts for word in ([f"{flag}={text}"] if text else [flag, ""])]
    if kind is FixOptions:
        _refuse_unheeded(options, words)
    return [word for each in words.values() for word in each]


def _refuse_unheeded(options: Mapping[str, Any], words: Mapping[str, list[str]]) -> None:
    """No flag turns a repair off, so fix(clip=False) would be a bare `fix`, which clips."""
    repairs = [name for name in options if name in Repairs.__annotations__ and options[name] is not None]
    declined = [name for name in repairs if not words[name] and name != "all"]
    if declined and (words.get("all") or not any(words[name] for name in repairs)):
        raise ValueError(
            f"{declined[0]}={options[declined[0]]!r} does not turn a repair off, and "
            f"{'those of all=True' if words.get('all') else 'the default ones'} would run; "
            "name just the repairs that you want"
        )


def path_words(paths: Optional[Paths]) -> list[str]:
    """The end of a command line. None leaves the choice of paths to the binary."""
    if paths is None:
        return []
    # Only the string "-" is standard input: pathlib turns "./-" into "-".
    words = [
        "./-" if os.fsdecode(path) == "-" and path != "-" else os.fsdecode(path) for path in _items(paths)
    ]
    if not words:
        raise ValueError("the list of paths is empty; did a glob match nothing?")
    return ["--", *words]


def _items(value: Any) -> list[Any]:
    # An open file is iterable, but its lines are not paths.
    single = isinstance(value, (str, bytes, os.PathLike, io.IOBase)) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def _renaming(name: str, old: object, new: object) -> str:
    if "=" in _text(name, new):
        raise ValueError(f"{name} cannot give a name with '=' in it, as {new!r} has")
    return f"{_text(name, old)}={_text(name, new)}"


def _text(name: str, value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    # cache=True must not make a folder called "True".
    if isinstance(value, numbers.Number) and not isinstance(value, bool):
        return str(value)
    raise TypeError(f"{name} takes text, a path or a number, not {value!r}")
