"""One upright picture, saved in every form that people bring."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms

# What a camera does to an upright scene for each orientation, from Pillow's side of the standard.
_STORE = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    pillow_heif.register_heif_opener()
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def stored(image, orientation):
    return image.transpose(_STORE[orientation]) if orientation > 1 else image


def turned(image, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    quick = {"HEIF": {"enc_params": {"preset": "ultrafast"}}, "AVIF": {"speed": 10}}.get(kind, {})
    return saved(stored(image, orientation), kind, exif=exif.tobytes(), **quick)


def chunk(kind, content):
    return (
        struct.pack(">I", len(content))
        + kind
        + content
        + struct.pack(">I", zlib.crc32(kind + content))
    )


def exif_after_the_pixels(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    png = saved(stored(image, 6), "PNG")
    return png[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + png[-12:]


def deep(image, mode, peak=65535):
    return (np.asarray(image.convert(mode)) / 255 * peak).round().astype(np.uint16)


def tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


def far_from_srgb(image, kind):
    """With red and green swapped in the profile, so that ignoring it cannot go unseen."""
    srgb = ImageCms.createProfile("sRGB")
    profile = bytearray(ImageCms.ImageCmsProfile(srgb).tobytes())
    red, green = profile.index(b"rXYZ"), profile.index(b"gXYZ")
    profile[red], profile[green] = profile[green], profile[red]
    converted = ImageCms.profileToProfile(image, srgb, io.BytesIO(profile))
    return saved(converted, kind, icc_profile=bytes(profile))


def dng(image, orientation=1, *, preview=True):
    """Sensor data in a sub-directory, after a first image that is the preview or a mere icon."""
    pixels = np.asarray(stored(image, orientation))
    file = io.BytesIO()
    identity = tuple(part for value in np.eye(3, dtype=int).ravel() for part in (int(value), 1))
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Test"),
        (272, "s", 0, "Camera"),
        (274, "H", 1, orientation),
        (50721, "2i", 9, identity),
    ]
    linear = ((pixels / 255) ** 2.2 * 65535).astype(np.uint16)
    mosaic = np.empty((len(pixels) * 2, pixels.shape[1] * 2), np.uint16)
    for row, column, channel in ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 2)):
        mosaic[row::2, column::2] = linear[..., channel]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(file) as writer:
        first = pixels if preview else pixels[::8, ::8]
        writer.write(first, photometric="rgb", subfiletype=1, subifds=1, extratags=tags)
        writer.write(mosaic, photometric="cfa", subfiletype=0, extratags=pattern)
    return file.getvalue()


def stray_bytes(image):
    jpeg = saved(image, "JPEG", quality=90)
    return jpeg[:-2] + b"\x01" * 40 + jpeg[-2:]


def samsung_panorama(image, **options):
    """No end marker, then a named trailer with a video, whose bytes look like any marker."""
    jpeg = bytearray(saved(image, "JPEG", quality=90, **options)[:-2])
    if not options:
        scan = jpeg.index(b"\xff\xda")
        jpeg[scan + 11 : scan + 14] = bytes(3)
    video = b"\xff\xc0\0\x11" + np.random.default_rng(0).bytes(5000)
    return bytes(jpeg) + b"\0\0\xe0\x08\x17\0\0\0Motion_Panorama_MP4_000" + video + b"SEFT"


def jxl(values):
    return bytes(imagecodecs.jpegxl_encode(np.asarray(values), effort=1))


COLOUR = {
    "samsung.jpg": samsung_panorama,
    "samsung progressive.jpg": lambda image: samsung_panorama(image, progressive=True),
    "plain.jxl": jxl,
    "alpha.jxl": lambda image: jxl(image.convert("RGBA")),
    "16 bits.jxl": lambda image: jxl(deep(image, "RGB")),
    **{
        f"turned {orientation}.jxl": lambda image, orientation=orientation: bytes(
            imagecodecs.jpegxl_encode_jpeg(turned(image, "JPEG", orientation))
        )
        for orientation in (1, 3, 6, 7)
    },
    "plain.jpg": lambda image: saved(image, "JPEG"),
    "progressive.JPEG": lambda image: saved(image, "JPEG", progressive=True),
    "cmyk.jpg": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "no end marker.jpg": lambda image: saved(image, "JPEG")[:-2],
    "stray bytes.jpg": stray_bytes,
    "stereo.mpo": lambda image: saved(
        image, "MPO", save_all=True, append_images=[image.rotate(90)]
    ),
    "motion.MP.jpg": lambda image: saved(image, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
    "profile.jpg": lambda image: far_from_srgb(image, "JPEG"),
    "profile.tif": lambda image: far_from_srgb(image, "TIFF"),
    "really a png.jpg": lambda image: saved(image, "PNG"),
    "no extension": lambda image: saved(image, "JPEG"),
    "palette.png": lambda image: saved(image.quantize(256, Image.Quantize.MAXCOVERAGE), "PNG"),
    "alpha.PNG": lambda image: saved(image.convert("RGBA"), "PNG"),
    "late exif.png": exif_after_the_pixels,
    "16 bits.png": lambda image: cv2.imencode(".png", deep(image, "RGB")[..., ::-1])[1].tobytes(),
    "16 bits.tiff": lambda image: tiff(deep(image, "RGB"), byteorder=">"),
    "big.tif": lambda image: tiff(np.asarray(image), bigtiff=True),
    "lzw.tif": lambda image: saved(image, "TIFF", compression="tiff_lzw"),
    "lab.tif": lambda image: saved(image.convert("LAB"), "TIFF"),
    "plain.bmp": lambda image: saved(image, "BMP"),
    "plain.ppm": lambda image: saved(image, "PPM"),
    "animated.gif": lambda image: saved(
        image, "GIF", save_all=True, append_images=[image.rotate(90)]
    ),
    "raw.dng": dng,
    "raw turned.dng": lambda image: dng(image, 6),
    **{
        f"turned {orientation}.{kind.lower()}": (
            lambda image, kind=kind, orientation=orientation: turned(image, kind, orientation)
        )
        for kind in ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF")
        for orientation in range(1, 9)
    },
}
GREY = {
    "grey.jxl": lambda image: jxl(image.convert("L")),
    "grey.jpg": lambda image: saved(image.convert("L"), "JPEG"),
    "grey alpha.png": lambda image: saved(image.convert("LA"), "PNG"),
    "grey 16 bits.png": lambda image: saved(Image.fromarray(deep(image, "L")), "PNG"),
    "grey 12 of 16 bits.tif": lambda image: tiff(deep(image, "L", 4095), byteorder=">"),
    "grey float.tif": lambda image: tiff(np.asarray(image.convert("L"), np.float32) / 255),
    "grey.pgm": lambda image: saved(image.convert("L"), "PPM"),
    "grey 16 bits.pgm": lambda image: saved(Image.fromarray(deep(image, "L")), "PPM"),
}
FORMS = COLOUR | GREY
