"""Writes one 61x44 picture in many forms with Pillow, whose encoders are the tests' outside reference."""

import random
import struct
import zlib
from pathlib import Path

from PIL import Image, ImageOps

HERE = Path(__file__).parent
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def blobs(seed, size=(61, 44)):
    """Smooth random colours, with a red corner at the top left."""
    coarse = Image.frombytes("RGB", (12, 10), random.Random(seed).randbytes(360))
    coarse.paste((255, 0, 0), (0, 0, 3, 3))
    return coarse.resize(size, Image.Resampling.BICUBIC)


def stored_for(picture, orientation):
    """What a camera stores so that a viewer shows `picture`."""
    exif = Image.Exif()
    exif[274] = orientation
    for method in Image.Transpose:
        stored = picture.transpose(method)
        stored.info["exif"] = exif.tobytes()
        if ImageOps.exif_transpose(stored).tobytes() == picture.tobytes():
            return stored, exif
    raise ValueError(orientation)


def interlaced_png(grey):
    rows = b"".join(
        bytes([0, *(grey.getpixel((x, y)) for x in range(x0, grey.width, dx))])
        for x0, y0, dx, dy in ADAM7
        for y in range(y0, grey.height, dy)
    )
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", *grey.size, 8, 0, 0, 0, 1),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def main():
    picture = blobs(1)
    grey = picture.convert("L")
    picture.save(HERE / "baseline.jpg", quality=90)
    picture.save(HERE / "progressive.jpg", quality=90, progressive=True)
    grey.save(HERE / "grey.jpg", quality=90)
    picture.convert("CMYK").save(HERE / "cmyk.jpg", quality=90)
    picture.resize((523, 401)).save(HERE / "enlarged.jpg", quality=50, optimize=True)
    blobs(2).save(HERE / "other.jpg", quality=90)
    Image.new("RGB", picture.size, (90, 90, 90)).save(HERE / "blank.png")
    picture.convert("RGBA").save(HERE / "rgba.png")
    picture.quantize(256).save(HERE / "palette.png")
    grey.convert("I").point(lambda value: value * 257).convert("I;16").save(HERE / "grey16.png")
    grey.save(HERE / "bad-profile.png", icc_profile=b"not a profile")
    (HERE / "interlaced.png").write_bytes(interlaced_png(grey))
    picture.save(HERE / "lossy.webp", quality=90)
    picture.save(HERE / "lossless.webp", lossless=True)
    picture.save(HERE / "rgb.bmp")
    grey.save(HERE / "grey.bmp")
    picture.save(HERE / "picture.gif")
    grey.save(HERE / "plain.tif")
    grey.save(HERE / "big.tif", big_tiff=True)
    for orientation in range(2, 9):
        stored, exif = stored_for(picture, orientation)
        stored.save(HERE / f"turned-{orientation}.jpg", quality=90, exif=exif)
    stored, exif = stored_for(picture, 6)
    stored.convert("L").save(HERE / "turned-6.png", exif=exif)
    stored.save(HERE / "turned-6.webp", quality=90, exif=exif)


if __name__ == "__main__":
    main()
