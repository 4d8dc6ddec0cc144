"""Camera RAW files, seen through the preview that the camera put in them."""

from contextlib import suppress
from io import BytesIO

from PIL import ExifTags, Image

from facefold.errors import PhotoError
from facefold.photos.decoders import Decoder, JpegDecoder, check_size, decoding, read_exif

_Tag = ExifTags.Base
_SENSOR_DATA = (32803, 34892)  # PhotometricInterpretation: colour filter array, linear raw
_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's numbering
_LEAST_PREVIEW_SIDE = 640
_NEARLY_FULL = 0.9


def is_raw_tiff(data: bytes) -> bool:
    """Whether a TIFF is a camera's: its first image is then sensor data or a thumbnail."""
    tags = _first_directory(data).getexif()
    only_a_thumbnail = tags.get(_Tag.NewSubfileType) == 1 or _Tag.ImageWidth not in tags
    return (
        _Tag.DNGVersion in tags
        or tags.get(_Tag.PhotometricInterpretation) in _SENSOR_DATA
        or (_Tag.SubIFDs in tags and only_a_thumbnail)
    )


def preview_decoder(data: bytes, at_least: int | None = None) -> Decoder:
    try:
        import rawpy
    except ImportError as error:
        raise PhotoError("camera RAW needs the raw extra: pip install rawpy") from error

    with decoding("RAW"), rawpy.imread(BytesIO(data)) as raw:
        sizes = raw.sizes
        check_size(sizes.raw_width, sizes.raw_height)
        decoder: Decoder | None = None
        with suppress(rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
            preview = raw.extract_thumb().data
            if isinstance(preview, bytes):
                decoder = JpegDecoder(preview, "JPEG")
            else:
                decoder = _of(Image.fromarray(preview))
        enough = min(_LEAST_PREVIEW_SIDE, sizes.width // 2)
        if at_least:
            enough = min(at_least, int(_NEARLY_FULL * max(sizes.width, sizes.height)))
        if decoder is None or max(decoder.upright_size) < enough:
            developed = raw.postprocess(half_size=not at_least, use_camera_wb=True, user_flip=0)
            decoder = _of(Image.fromarray(developed))
    decoder.orientation = _ORIENTATION_OF_FLIP.get(sizes.flip, 1)
    header = _first_directory(data)
    decoder.header = header if header.info else None
    decoder.date = read_exif(header)[1] or decoder.date
    if isinstance(packet := header.getexif().get(_Tag.XMLPacket), bytes):
        decoder.xmp = [packet]
    return decoder


def _first_directory(data: bytes) -> Image.Image:
    """An empty image that carries the file's TIFF tags, if it has any."""
    image = Image.Image()
    if data.startswith((b"II*\0", b"MM\0*")):
        image.info["exif"] = data
    return image


def _of(image: Image.Image) -> Decoder:
    file = BytesIO()
    image.save(file, "PPM")
    return Decoder(file.getvalue(), "PNM")
