"""This module finds the month in which a photo was taken."""

import io
import logging
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

MONTH = r"((?:18|19|2[0-9])[0-9]{2})[:/-](0[1-9]|1[0-2])"
_DATE_TAGS = ("EXIF DateTimeOriginal", "EXIF DateTimeDigitized", "Image DateTime")
_EXIF_START = re.compile(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08")
_END_BYTES = 1 << 20


@contextmanager
def in_zone(zone: str | None) -> Iterator[None]:
    """Use the caller's time zone for a while. ``zone`` is its TZ, which need not be this process's."""

    def use(name: str | None) -> None:
        os.environ.pop("TZ", None)
        if name is not None:
            os.environ["TZ"] = name
        if sys.platform != "win32":
            time.tzset()

    before = os.environ.get("TZ")
    use(zone)
    try:
        yield
    finally:
        use(before)


def _places_of_exif(file: BinaryIO) -> Iterator[BinaryIO]:
    """Yield the file, and then any EXIF block that is found by searching it.

    In WebP and HEIF, exifread needs a prefix that is optional. Their EXIF is near one of their ends.
    """
    yield file
    file.seek(0)
    if re.match(b"RIFF....WEBP|....ftyp", file.read(12), re.DOTALL):
        for start in {0, max(file.seek(0, os.SEEK_END) - _END_BYTES, 0)}:
            file.seek(start)
            data = file.read(_END_BYTES)
            if found := _EXIF_START.search(data):
                yield io.BytesIO(data[found.start() :])


def month_of(file: BinaryIO) -> tuple[str, str]:
    """Return the month, and what it was taken from. A camera's date is already in its own local time."""
    import exifread

    logging.getLogger("exifread").disabled = True
    for place in _places_of_exif(file):
        with suppress(Exception):  # a damaged file can make it raise anything
            tags = exifread.process_file(place, details=False, extract_thumbnail=False)
            for name in _DATE_TAGS:
                if found := re.match(MONTH, str(tags.get(name, ""))):
                    return f"{found[1]}-{found[2]}", "EXIF date"
    return time.strftime("%Y-%m", time.localtime(os.fstat(file.fileno()).st_mtime)), "modified time"
