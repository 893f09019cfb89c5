import shutil
import subprocess
import sys

import pytest

from lsmdb.errors import InputError
from lsmdb.load.checksum import checksum, files_of
from lsmdb.study.sources import Source

VRT = '<VRTDataset><SourceFilename relativeToVRT="1">{}</SourceFilename></VRTDataset>'


@pytest.mark.parametrize(
    ("main", "parts", "unrelated"),
    [
        ("geo.shp", ["geo.dbf", "Geo.CPG", "geo.PRJ", "geo.shx"], ["geo.tif", "geo.tfw"]),
        ("geo.tif", ["geo.TFW", "geo.tif.aux.xml"], ["geo.shp", "geo.dbf", "geo.prj"]),
        ("geo.asc", ["geo.prj"], ["geo.dbf"]),
        ("geo.gpkg", ["geo.gpkg-wal"], ["geo.gpkg-shm"]),
    ],
)
def test_sidecars_count_and_neighbours_do_not(tmp_path, main, parts, unrelated):
    for name in [main, *parts, *unrelated]:
        (tmp_path / name).write_text("old")
    source = Source(path=tmp_path / main)
    for name in [main, *parts, *unrelated]:
        before = checksum(source)
        (tmp_path / name).write_text("new")
        assert (checksum(source) == before) == (name in unrelated), name


def test_geodatabase_is_its_files_wherever_it_lies(tmp_path):
    (folder := tmp_path / "a.gdb").mkdir()
    (folder / "a1.gdbtable").write_text("rows")
    copy = shutil.copytree(folder, tmp_path / "elsewhere" / "a.gdb")
    (copy / "a1.sr.lock").write_text("open in a GIS")
    assert checksum(Source(path=folder)) == checksum(Source(path=copy))
    (copy / "a1.gdbtable").write_text("more rows")
    assert checksum(Source(path=folder)) != checksum(Source(path=copy))


def test_vrt_brings_its_members(tmp_path):
    (tmp_path / "a.vrt").write_text(VRT.format("b.vrt"))
    (tmp_path / "b.vrt").write_text(VRT.format("c.tif"))
    source = Source(path=tmp_path / "a.vrt")
    with pytest.raises(InputError, match=r"c\.tif does not exist.*b\.vrt refers to it"):
        checksum(source)
    (tmp_path / "c.tif").write_text("cells")
    assert [path.name for path in files_of(source)] == ["a.vrt", "b.vrt", "c.tif"]


def test_needs_no_numerical_library():
    code = "import sys, lsmdb.load.checksum; print({'numpy', 'rasterio'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
