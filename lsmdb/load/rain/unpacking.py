"""ZIP files and gzipped grids, unpacked for as long as they are read."""

import zipfile
import zlib
from pathlib import Path

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.checksum import RAIN_GRIDS, is_rain_file, kind_of, require_size
from lsmdb.load.tables import gunzipped
from lsmdb.study.sources import Source


def unpack(path: Path, folder: Path) -> list[Path]:
    """The rain files in `path`, which is itself one unless it has to be unpacked into `folder`."""
    if path.suffix.lower() == ".gz" and kind_of(path) in RAIN_GRIDS:
        folder.mkdir()
        with gunzipped(path) as packed, (folder / path.stem).open("wb") as file:
            while block := packed.read(1 << 24):
                size = file.tell() + file.write(block)
                limits.refuse_beyond(
                    limits.RAIN_ARCHIVE_BYTES, size, "bytes or more", str(path), "Cut it down."
                )
        return [folder / path.stem]
    if path.suffix.lower() != ".zip":
        return [path]
    require_size(Source(path=[path]), limits.RAIN_ARCHIVE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Unpack it yourself.") from None
    files = [file for file in sorted(folder.rglob("*")) if is_rain_file(file)]
    if not files or any(file.suffix.lower() == ".zip" for file in files):
        cause = "holds further archives" if files else "holds no rain tables or grids"
        raise InputError(f"{path} {cause}. Unpack it, and name the files of rain in `path`.")
    return files
