"""Which files make up a source, and a hash of their content. Standard library only."""

import glob
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.study.rain_source import RainSource
from lsmdb.study.sources import Source

# Endings that replace the file's own, for formats that are no raster or have parts of their own.
_PARTS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id"),
    ".mif": (".mid",),
    ".gml": (".xsd", ".gfs"),
    ".tif": (".aux", ".tab"),
    ".tiff": (".aux", ".tab"),
    ".img": (".ige", ".hdr", ".prj"),
    ".sdat": (".sgrd", ".prj"),
    ".rst": (".rdc", ".ref"),
    ".grd": (".gri", ".prj"),
    **dict.fromkeys(
        ".csv .tsv .xlsx .xlsm .xls .ods .gpkg .geojson .json .kml .kmz .fgb .zip .vrt".split(),  # noqa: SIM905
        (),
    ),
}
_RASTER_PARTS = (".prj", ".hdr")
_APPENDED = (".aux.xml", ".msk", ".hdr", "-wal")
_CHECK_PATH = "Check the path, which is relative to the study file or --data."
RAIN_GRIDS = {".nc", ".nc4", ".tif", ".tiff"}
_RAIN = {*RAIN_GRIDS, ".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xlsm", ".xls", ".ods", ".zip"}

Listing = Callable[[Path], dict[str, list[Path]]]


def name_of(source: Source) -> str:
    """The source as messages name it."""
    more = len(source.path) - 1
    return f"{source.path[0]} (and {more} more)" if more else str(source.path[0])


def files_of(source: Source) -> list[Path]:
    """Every file whose content decides what is read, each once, in a fixed order."""
    found: dict[Path, Path] = {}
    listing = cache(_listing)
    with readable(source):
        paths = source.path
        if isinstance(source, RainSource):
            paths = rain_files(source) + (source.gauges.path if source.gauges else [])
        for path in paths:
            _collect(path, found, listing, _CHECK_PATH)
    return list(found.values())


def rain_files(source: RainSource) -> list[Path]:
    """The files of readings, with folders and patterns expanded, and without the gauge table."""
    others = {file.resolve() for file in files_of(source.gauges)} if source.gauges else set()
    found: dict[Path, Path] = {}
    for path in source.path:
        if path.is_file():
            found[path.resolve()] = path
            continue
        pattern = f"{glob.escape(str(path))}/**" if path.is_dir() else _pattern(path)
        matches = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
        files = {file.resolve(): file for file in matches if is_rain_file(file)}
        if not files.keys() - others:
            cause = "holds no rain tables or grids" if path.is_dir() else "matches no rain file"
            raise InputError(f"{path} {cause}. {_CHECK_PATH}")
        found |= {key: file for key, file in files.items() if key not in others}
    return list(found.values())


def _pattern(path: Path) -> str:
    """Brackets in the name of a folder that exists are no pattern."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    return str(glob.escape(str(folder)) / path.relative_to(folder))


def kind_of(path: Path) -> str:
    """The file's ending, in lower case and without `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_rain_file(path: Path) -> bool:
    is_aside = path.name.lower().startswith((".", "~$", "readme", "license", "licence"))
    return kind_of(path) in _RAIN and not is_aside and path.is_file()


def checksum(source: Source) -> str:
    """SHA-256 over the content of `files_of(source)`, whatever their folder and stem.

    The names of rain files count too, since they may say the gauge or the time.
    """
    require_size(source, limits.RASTER_BYTES)
    total = hashlib.sha256()
    with readable(source):
        for path in files_of(source):
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            name = path.name if isinstance(source, RainSource) else path.suffix.lower()
            total.update(name.encode(errors="replace") + content)
    return total.hexdigest()


def require_size(source: Source, limit: int) -> None:
    """Refuse a source that is missing, or larger than `limit` bytes once unpacked."""
    with readable(source):
        size = sum(map(_unpacked_size, files_of(source)))
    limits.refuse_beyond(limit, size, "bytes", name_of(source), "Cut it down to the study area.")


def _unpacked_size(path: Path) -> int:
    if path.suffix.lower() in {".zip", ".kmz", ".xlsx", ".xlsm", ".ods"}:
        import zipfile  # slow to import, and seldom needed

        try:
            with zipfile.ZipFile(path) as archive:
                return sum(member.file_size for member in archive.infolist())
        except zipfile.BadZipFile:
            raise InputError(
                f"{path} is damaged, or is no {path.suffix} file. Save or download it again."
            ) from None
    return path.stat().st_size


@contextmanager
def readable(source: Source) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename or name_of(source)} cannot be read: {error.strerror}. "
            "Check the path and its permissions."
        ) from None


def _collect(path: Path, found: dict[Path, Path], listing: Listing, fix: str) -> None:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} does not exist. {fix}")
    if path.resolve() in found:
        return
    if path.is_dir() or path.suffix.lower() == ".adf":  # a geodatabase or an Arc/Info grid
        folder = path if path.is_dir() else path.parent
        files = [f for f in sorted(folder.iterdir()) if f.is_file() and f.suffix != ".lock"]
    else:
        files = [path, *_sidecars(path, listing)]
    found.update({file.resolve(): file for file in files})
    if path.suffix.lower() == ".vrt":
        for member in _vrt_members(path):
            _collect(
                member, found, listing, f"{path} refers to it: restore it, or build the VRT again."
            )


def _listing(folder: Path) -> dict[str, list[Path]]:
    """A folder's files, by their names in lower case."""
    files: dict[str, list[Path]] = {}
    for file in folder.iterdir():
        files.setdefault(file.name.lower(), []).append(file)
    return files


def _sidecars(path: Path, listing: Listing) -> list[Path]:
    suffix = path.suffix.lower()
    endings = _PARTS.get(suffix, _RASTER_PARTS)
    if suffix in {".tif", ".tiff", ".img"} or suffix not in _PARTS:
        endings += (f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld")  # world files
    names = {(path.stem + ending).lower() for ending in endings}
    names |= {(path.name + ending).lower() for ending in _APPENDED}
    beside = [file for name in names for file in listing(path.parent).get(name, [])]
    # An empty -wal comes and goes whenever a program opens the GeoPackage.
    return sorted((f for f in beside if f.stat().st_size), key=lambda file: file.name.lower())


def _vrt_members(path: Path) -> list[Path]:
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is no valid VRT: {error}. Build it again.") from None
    members = []
    for node in root.iter():
        if node.tag in {"SourceFilename", "SourceDataset", "SrcDataSource"} and node.text:
            name = node.text.split('"')[1] if '"' in node.text else node.text  # NETCDF:"file":name
            relative = {key.lower(): value for key, value in node.items()}.get("relativetovrt")
            members.append(path.parent / name if relative == "1" else Path(name))
    return members
