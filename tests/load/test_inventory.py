import json
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pyogrio.raw
import pytest
import shapely
from numpy.testing import assert_allclose

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.inventory import read_inventory, read_landslides
from lsmdb.load.rasters import choose_grid
from lsmdb.study.sources import InventorySource, Source

CLEAN = "id,lon,lat,date,place,area\n007,9.001,45.15,2009-06-24,Città,1.5\n8,9.002,45.151,,Río,20\n"
POINTS = ["POINT (9.001 45.15)", "POINT (9.002 45.151)"]


@pytest.fixture
def load(tmp_path, grid):
    def read(file, written_as="utf-8", **given):
        if isinstance(file, str):
            (tmp_path / "f.csv").write_bytes(file.encode(written_as))
            file = tmp_path / "f.csv"
        return read_inventory(InventorySource(path=file, **given), grid)

    return read


def assert_like_clean(inventory):
    records = inventory.records
    assert list(records.source_id) == ["007", "8"]
    # 0.001° of longitude is 78.6 m here, and of latitude 111.1 m.
    expected = [[500_078.6, 4_999_613.7], [500_157.2, 4_999_724.8]]
    assert_allclose(shapely.get_coordinates(records.geometry), expected, rtol=0, atol=0.3)
    assert list(records.earliest) == [datetime(2009, 6, 24), None]
    attributes = {k.lower(): v for k, v in json.loads(records.attributes[0]).items()}
    assert (attributes["place"], str(attributes["area"])) == ("Città", "1.5")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("Città", "Città\0\0"),
        "Landslides, 2009\n\n" + CLEAN.replace("\n8", "\n,,,,,\n\n8") + "Total,,,,,21.5\nBy: us\n",
        CLEAN.replace("id,lon,lat,date", " ID , Longitude (°E),LAT_DD ,Date"),
        CLEAN.replace("45.15,", "45°09'00\"N,"),
        CLEAN.replace("lon,lat", "lat,lon")
        .replace("9.001,45.15", "45.15,9.001")
        .replace("9.002,45.151", "45.151,9.002"),
    ],
)
def test_csv_forms(load, text):
    assert_like_clean(load(text, id="id", date="date"))


@pytest.mark.parametrize(
    "text",
    [
        "wkt,note\nPOINT (9.001 45.15),\n",
        "place,lon,lat,note\nSum Wan,9.001,45.15,\n",
        "time,lon,lat,note\n2009-06-24T14:00,9.001°E,45.15°N\n",
    ],
)
def test_a_last_record_is_no_footer(load, text):
    assert load(text, crs="EPSG:4326").records.geometry[0].x == pytest.approx(500_078.6, abs=0.3)


def test_kml_column_id_is_not_the_placemarks(load, vector):
    path = vector("v.kml", POINTS, {"id": ["007", "8"]}, "EPSG:4326", "Point", driver="LIBKML")
    assert list(load(path, id="id").records.source_id) == ["007", "8"]


def test_attributes_keep_their_types_beside_nulls(load, tmp_path):
    full = {"big": 2**60 + 1, "seen": True, "photos": [1, 2]}
    point = {"type": "Point", "coordinates": [9.001, 45.15]}
    features = [{"type": "Feature", "properties": p, "geometry": point} for p in (full, {})]
    path = tmp_path / "f.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert list(map(json.loads, load(path).records.attributes)) == [full, dict.fromkeys(full)]


def test_a_code_page_is_asked_for(load):
    with pytest.raises(InputError, match=r"not UTF-8.*`encoding`"):
        load(CLEAN, "cp1252")
    assert_like_clean(load(CLEAN, "cp1252", encoding="cp1252", id="id", date="date"))


@pytest.mark.parametrize("name", ["v.shp", "v.gpkg", "v.geojson", "v.gdb", "v.zip"])
def test_vector_formats(load, vector, tmp_path, name):
    columns = {"nr": ["007", "8"], "day": ["2009-06-24", None], "place": ["Città", "Río"]}
    options = {"driver": "OpenFileGDB"} if name == "v.gdb" else {}
    columns["area"] = [1.5, np.nan]
    vector(name.replace("zip", "shp"), POINTS, columns, "EPSG:4326", "Point", **options)
    if name == "v.zip":
        parts = list(tmp_path.iterdir())
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for part in parts:
                archive.write(part, f"folder/{part.name}")
    inventory = load(tmp_path / name, id="nr", date="day")
    assert_like_clean(inventory)
    assert json.loads(inventory.records.attributes[1])["area"] is None


def test_a_shapefile_without_a_code_page_is_utf8_or_asks(load, vector):
    path = vector("v.shp", POINTS, {"p": ["Città", "Río"]}, "EPSG:4326", "Point", encoding="cp1252")
    path.with_suffix(".cpg").unlink()
    with pytest.raises(InputError, match="`encoding`"):
        load(path)
    assert load(path, encoding="cp1252").records.attributes[0] == '{"p":"Città"}'


@pytest.mark.parametrize("part", [".shp", ".dbf"])
def test_a_cut_off_shapefile_is_refused(load, vector, part):
    path = vector("v.shp", POINTS * 20, {"n": list(range(40))}, "EPSG:4326", "Point")
    path.with_suffix(part).write_bytes(path.with_suffix(part).read_bytes()[:-100])
    with pytest.raises(InputError, match=r"v\.shp.*complete"):
        load(path)


def test_workbook(load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Slides")
    sheet.append(["Survey"])
    sheet.append(["id", "lon", "lat", "date", "place", "area"])
    sheet.append(["007", 9.001, 45.15, date(2009, 6, 24), "Città", 1.5])
    sheet.append([8, "9.002", 45.151])
    book.save(tmp_path / "f.xlsx")
    assert_like_clean(load(tmp_path / "f.xlsx", id="id", date="date"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "f.xlsx")
    with pytest.raises(InputError, match=r"several sheets.*`layer`"):
        load(tmp_path / "f.xlsx")
    assert len(load(tmp_path / "f.xlsx", layer="slides").records) == 2


@pytest.mark.parametrize("kind", [{}, {"type": "feature"}])
def test_a_geojson_feature_of_another_type_does_not_vanish(load, tmp_path, kind):
    point = {"geometry": {"type": "Point", "coordinates": [9.001, 45.15]}, "properties": {}}
    features = [{"type": "Feature"} | point, kind | point]
    path = tmp_path / "f.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    with pytest.raises(InputError, match="lists 2 features, of which only 1 can be read"):
        load(path)


def test_kmz_and_opendocument(load, vector, tmp_path):
    kml = vector("doc.kml", POINTS, {"place": ["a", "b"]}, "EPSG:4326", "Point", driver="LIBKML")
    with zipfile.ZipFile(tmp_path / "f.kmz", "w") as archive:
        archive.write(kml, "doc.kml")
    columns = {"lon": [9.001, 9.002], "lat": [45.15, 45.151]}
    fields = [np.array(values) for values in columns.values()]
    pyogrio.raw.write(tmp_path / "f.ods", None, fields, list(columns), driver="ODS")
    expected = shapely.get_coordinates(load(CLEAN).records.geometry)
    for name in ("f.kmz", "f.ods"):
        assert_allclose(shapely.get_coordinates(load(tmp_path / name).records.geometry), expected)


def test_kml_gives_all_folders(load, tmp_path):
    point = "<Point><coordinates>9.001,45.15,0</coordinates></Point>"
    mark = "<Placemark><name>{}</name>" + point + "</Placemark>"
    folders = "".join(f"<Folder><name>A</name>{mark.format(n)}</Folder>" for n in (2006, 2010))
    (tmp_path / "f.kml").write_text(f"<kml><Document>{folders}</Document></kml>")
    records = load(tmp_path / "f.kml", date="name").records
    assert [day.year for day in records.earliest] == [2006, 2010]
    assert not shapely.has_z(records.geometry).any()


def test_several_layers_are_ambiguous(load, vector):
    vector("v.gpkg", POINTS, crs="EPSG:4326", layer="old")
    path = vector("v.gpkg", POINTS[:1], crs="EPSG:4326", layer="new")
    with pytest.raises(InputError, match=r"several layers. Set `layer`.*old, new"):
        load(path)
    assert len(load(path, layer="new").records) == 1


def test_connected_cells_are_one_landslide(load, raster):
    cells = np.array([[1, 1, 0, 0, 0], [0, 0, 1, 0, 1]], "uint8")
    assert list(shapely.area(load(raster(cells)).records.geometry)) == [300, 100]
    with pytest.raises(InputError, match="holds 2"):
        load(raster(cells * 2))


def test_no_record_vanishes(load):
    rows = ["9.001,45.15", ",", "0,0", "9,95", "here,45", "99,0", "10,46", "45.15,9.001"]
    inventory = load("n,lon,lat\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows)))
    records = inventory.records
    assert list(records.source_id) == list("12345678")
    assert list(records.problem) == [
        None,
        "no geometry",
        "at (0, 0)",
        "impossible coordinates",
        "unreadable coordinates",
        "too far from the study area",
        None,
        None,
    ]
    assert [g is None for g in records.geometry] == [p is not None for p in records.problem]
    assert "swapped (row 9" in inventory.notes[0]


def test_date_columns_bound_each_other_and_accuracy_is_in_metres(load):
    rows = ["2005,2006-03-01,exact", ",2010,5km", "2012,2011,± 25 m", "1782,,P1"]
    text = "lon,lat,a,b,c\n" + "".join(f"9.001,45.15,{row}\n" for row in rows)
    inventory = load(text, after="a", observed="b", accuracy="c")
    records = inventory.records
    assert list(records.earliest) == [datetime(2005, 1, 1), None, None, datetime(1782, 1, 1)]
    ends = [datetime(2006, 3, 1, 23, 59, 59), datetime(2010, 12, 31, 23, 59, 59), None, None]
    assert list(records.latest) == ends
    assert records.date_text[0] == "after 2005; observed 2006-03-01"
    assert list(records.accuracy_m) == [0, 5000, 25, None]
    assert "contradict" in inventory.notes[0] and "'P1'" in inventory.notes[1]


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("lon,lat\n45.15,9.001\n", {}, "latitude and longitude swapped"),
        ("x,y\n4999900,500100\n", {"crs": "32632"}, "x and y swapped"),
        ("lon,lat\n20,50\n", {}, "not overlap.*x 20 to 20.*500000 to 501000"),
        ("x,y\n9.001,45.15\n", {}, "`crs`"),
        ("lon,lat\n500100,4999900\n", {}, "row 2.*impossible.*`crs`"),
        ("a,b\n1,2\n", {}, "Set `x`.*a, b"),
        ("lon,long,lat\n9,9,45\n", {}, "several columns"),
        ("lon,lat\n", {}, "no landslides"),
        ("", {}, "is empty"),
        (CLEAN, {"date": "dat"}, "Did you mean 'date'"),
        (CLEAN.replace("Río", "Río, north"), {}, "row 3 has 7 cells"),
        (CLEAN.replace("Città", '"Città'), {}, "row 2.*quotation mark"),
    ],
)
def test_doubtful_tables_are_refused(load, text, given, message):
    with pytest.raises(InputError, match=r"f\.csv.*" + message):
        load(text, **given)


@pytest.mark.parametrize("limit", ["TABLE_BYTES", "VERTICES"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=r"the limit is 1\."):
        load(CLEAN)


def test_hong_kong_as_published(data):
    (path,) = (data / "hong_kong").glob("1984*.csv")
    source = InventorySource(path=path, encoding="big5", crs="EPSG:2326", date="FAILDATE")
    records = read_inventory(
        source, choose_grid(Source(path=data / "hong_kong/dem_70m.tif"))
    ).records
    spans = (records.latest.dropna() - records.earliest.dropna()).tolist()
    assert len(records) == records.geometry.notna().sum() == 9840
    assert sum(span < timedelta(1) for span in spans) == 7486
    assert sum(span > timedelta(27) for span in spans) == 10
    assert (records.earliest == datetime(2008, 6, 7)).sum() == 288
    assert not any("\\u0000" in text for text in records.attributes)


def test_balakot_without_a_grid(data):
    source = InventorySource(path=data / "pakistan_balakot/landslides.shp", observed="Year_obs")
    records = read_landslides(source).records
    assert len(records) == 3820
    assert sum(day.year == 2006 for day in records.latest) == 2401
    assert (~shapely.is_valid(records.geometry)).sum() == 1


def test_rows_without_landslides_are_pointed_out(data):
    inventory = read_landslides(InventorySource(path=data / "ecuador_rbsf/lsl.csv", crs="32717"))
    assert len(inventory.records) == 350
    assert inventory.yes_no_columns == ["lslpts"]
