import pytest

from lsmdb import InputError
from lsmdb.study.read import read_study
from lsmdb.study.schema import DEFAULT_TERRAIN

BASE = 'name = "s"\n[grid]\ndem = "dem.tif"\n[inventories.a]\npath = "a.shp"\n'
ROCK = '[layers.rock]\npath = "r.shp"\ncolumn = "u"\nkind = "categorical"\n'


def read(folder, text, **options):
    (folder / "s.toml").write_bytes(text.encode())
    return read_study(folder / "s.toml", **options)


def test_the_default_model_takes_the_terrain_set_and_all_layers_but_recoded_ones(tmp_path):
    study = read(tmp_path, BASE + ROCK + '[layers.soft]\nfrom = "rock"\nmerge = { a = [1, 2] }')
    assert list(study.models) == ["gam"]
    assert study.predictors("gam") == [*DEFAULT_TERRAIN, "soft"]


def test_paths_are_relative_to_the_file_or_to_the_data_folder(tmp_path):
    text = "\ufeff" + BASE.replace("\n", "\r\n")
    assert read(tmp_path, text).grid.dem.path == [tmp_path / "dem.tif"]
    assert read(tmp_path, text, data=tmp_path / "d").grid.dem.path == [tmp_path / "d" / "dem.tif"]


def test_a_file_may_be_a_table_and_a_raster_a_list(tmp_path):
    dem = '{ path = ["a.tif", "b.tif"], crs = 32633, nodata = 0 }'
    source = read(tmp_path, BASE.replace('"dem.tif"', dem)).grid.dem
    assert ([path.name for path in source.path], source.crs, source.nodata) == (
        ["a.tif", "b.tif"],
        "32633",
        0,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE.replace("dem =", "dme ="), r"unknown key 'dme' in \[grid\]. Did you mean 'dem'"),
        (BASE.replace("[inventories", "[inventory"), "Did you mean 'inventories'"),
        (BASE + "obseved = 'y'", r"in \[inventories.a\]. Did you mean 'observed'"),
        (BASE + ROCK.replace("column", "colum"), r"in \[layers.rock\]. Did you mean 'column'"),
        (BASE + ROCK.replace('"categorical"', '"class"'), "layers.rock.kind: should be"),
        (BASE + "[layers.x]\npath = 'x.tif'", "'kind' is missing"),
        (BASE + ROCK + "along = 'uphill'", "'along' goes with"),
        (BASE + "[models.m]\npredictors = ['sloep']", "Did you mean 'slope'"),
        (BASE + "[models.m]\npredictors = ['slope', 'slope']", "stands twice"),
        (BASE + "[models.m]\ninventories = ['b']", "no inventory 'b'"),
        (BASE + "[models.'../m']", "a name is up to 60"),
        (BASE + "[models.slope]", "a layer, factor or mask has this name"),
        (BASE + "[layers.a]\nfrom = 'a'\nbreaks = [1]", "recoded from itself"),
        (BASE + "[layers.a]\nfrom = 'slope'\nbreaks = [2, 1]", "must rise"),
        (BASE + "[layers.a]\nfrom = 'slope'\nmerge = { a = [1] }", "'slope' is continuous"),
        (BASE.replace('"dem.tif"', r'"C:\data\dem.tif"'), "line 3.*Windows path"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"s.toml.*{message}"):
        read(tmp_path, text)
