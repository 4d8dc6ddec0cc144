"""How large a file may be. Past a limit, that one file is refused. See docs/formats.md."""

MAX_FILE_BYTES = 2**30
MAX_PIXELS = 300_000_000
MAX_SIDE = 200_000
MAX_JPEG_SCANS = 500
MAX_XMP_BYTES = 16 * 2**20
MAX_XMP_DEPTH = 64
MAX_XMP_ELEMENTS = 200_000
MAX_REGIONS = 1_000
