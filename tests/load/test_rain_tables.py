import gzip
import zipfile
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.checksum import checksum
from lsmdb.load.rain import read_rain, sheets
from lsmdb.study.rain_source import RainSource

GAUGES = "id,lon,lat\n007,9.5,44.25\nAlba Nord,9.75,44.5\nAlba,9,44\n"
USUAL = {"timezone": "UTC", "stamp": "start", "unit": "mm"}


@pytest.fixture(params=["csv reader", "compiled"])
def read(request, tmp_path, monkeypatch):
    """Reads a text as one gauge's file, or a dict of files with GAUGES, in each of the two ways."""
    if request.param == "compiled":
        monkeypatch.setattr(sheets, "MANY_BYTES", 0)

    def run(files, **settings):
        if isinstance(files, str):
            files, place = {"rain.csv": files}, {"location": (9, 44)}
        else:
            (tmp_path / "gauges.csv").write_text(GAUGES)
            place = {"gauges": tmp_path / "gauges.csv"}
        for name, text in files.items():
            pack = gzip.compress if name.endswith(".gz") else bytes
            (tmp_path / name).write_bytes(pack(text.encode()))
        return read_rain(RainSource(**{"path": tmp_path} | USUAL | place | settings))

    return run


def seen(record):
    """Each site's first start in UTC, and its millimetres with None for gaps."""
    return {
        site: (
            str(datetime(1970, 1, 1) + timedelta(0, record.origin_s + first * record.step_s))[:16],
            [None if np.isnan(mm) else round(float(mm), 3) for mm in values],
        )
        for site, (first, values) in zip(record.sites.site, record.series, strict=True)
    }


def hourly(*cells, header="time,rain", start="2020-06-24", step="h"):
    times = pd.date_range(start, periods=len(cells), freq=step)
    return "\n".join([header, *(f"{t},{cell}" for t, cell in zip(times, cells, strict=True))])


@pytest.mark.parametrize(
    "files",
    [
        {
            "long.csv": "Station,Time,Rain\nalba nord,2020-06-24 02:00,4\n007,2020-06-24 00:00,1.5\n"
            "007,2020-06-24 03:00,2\nAlba Nord,2020-06-24 01:00,0\n007,2020-06-24 01:00,0"
            "\nTotal,,7.5"
        },
        {"wide.csv.gz": hourly("1.5,", "0,0", "NA,4", "2,", header="time,007,Alba Nord (mm)")},
        {
            "rain_007_a.csv": hourly(1.5, 0),
            "rain_007_b.txt": hourly(2, start="2020-06-24 03:00", header="date,EH"),
            "alba-nord.csv.gz": hourly(-9999, 0, 4),
            "README.txt": "Rain of June",
        },
    ],
    ids=["long", "wide", "a file each"],
)
def test_layouts(read, files):
    record = read(files)
    assert seen(record) == {
        "007": ("2020-06-24 00:00", [1.5, 0, None, 2]),
        "Alba Nord": ("2020-06-24 01:00", [0, 4]),
    }
    assert record.sites[["lon", "lat"]].to_numpy().tolist() == [[9.5, 44.25], [9.75, 44.5]]
    assert "Gauges without readings, left out: Alba." in record.notes


def test_coordinates_on_every_row(read):
    text = (
        "STATION,LATITUDE,LONGITUDE,DATE,PRCP\nA,44,351,2020-06-24,15\nA,44,351,2020-06-25,0\nEnd"
    )
    record = read(text, location=None, unit="0.1 mm")
    assert seen(record) == {"A": ("2020-06-24 00:00", [1.5, 0])}
    assert (record.sites.lon[0], record.sites.lat[0]) == (-9, 44)


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("Date;Time;Rain\r\n24.06.2020;23:00;1,5\r\n24.06.2020;24:00;2\r\n", {}),
        ('"time","rain"\n"6/24/2020 11:00 PM","1,5"\n"6/25/2020 12:00 AM",2', {}),
        ("year,month,day,hour,mm\n2020,6,24,23,1.5\n2020,6,24,24,2", {}),
        ("date,hour,rain\r20200624,2300,1.5\r20200625,0,2", {}),
        ("\ufeffRain, hourly\n\ntime\train\n2020062423\t1.5\n\n2020062500\t2\nTotal\t3.5", {}),
        ("time,rain\n44006.958333,1.5\n44007,2\nSource: us, them, and others", {}),
        ("time,rain\n2020-06-25T01:00+02:00,1.5\n2020-06-25T00:00:00Z,2", {"timezone": None}),
        ("time,rain\n2020-06-24 19:30,1.5\n2020-06-24 20:30,2", {"timezone": "UTC-3:30"}),
        ("time,rain\n2020-06-25 00:00,1.5\n2020-06-25 01:00,2", {"stamp": "end"}),
        (
            "t|a|b\n20-06-24 24:00+0100|9|1.5\n20-06-25 01:00+0100|9|2",
            {"time": "t", "column": "b", "date_format": "%y-%m-%d %H:%M%z"},
        ),
    ],
)
def test_times_as_written(read, text, settings):
    assert seen(read(text, **settings)) == {"gauge": ("2020-06-24 23:00", [1.5, 2])}


def test_a_date_is_that_day_in_standard_time(read):
    text = "date,rain\n2020-03-28,1\n2020-03-29,2\n2020-03-31,3"
    record = read(text, timezone="Europe/Rome", stamp="end")
    assert seen(record) == {"gauge": ("2020-03-27 23:00", [1, 2, None, 3])}
    assert (record.step_s, record.origin_s) == (86_400, 23 * 3600)
    mornings = read(hourly(1, 2, start="2020-03-28 09:00", step="D"), timezone="Europe/Rome")
    assert seen(mornings) == {"gauge": ("2020-03-28 08:00", [1, 2])}


def test_clock_changes(read):
    def rome(day, *rows):
        lines = (f"2020-{day} {hour:02}:00,{mm}" for hour, mm in rows)
        return seen(read("\n".join(["time,rain", *lines]), timezone="Europe/Rome"))["gauge"]

    autumn = (0, 9), (1, 1), (2, 2), (2, 3), (3, 4)
    assert rome("10-25", *autumn) == ("2020-10-24 22:00", [9, 1, 2, 3, 4])
    assert rome("10-25", *autumn[::-1]) == ("2020-10-24 22:00", [9, 1, 2, 3, 4])
    assert rome("10-25", (0, 9), (1, 1), (2, 5), (3, 4))[1] == [9, 1, None, None, 4]
    assert rome("03-29", (1, 1), (3, 2), (4, 3)) == ("2020-03-29 00:00", [1, 2, 3])
    with pytest.raises(InputError, match=r"row 3.*jumped over.*`timezone`"):
        rome("03-29", (1, 1), (2, 2), (3, 3))


def test_missing_rain_is_never_dry(read):
    record = read(hourly(1, "", "NA", "#DIV/0!", -1, 99.9, "Trace", "<0.1", 2), nodata=99.9)
    assert seen(record)["gauge"][1] == [1, None, None, None, None, None, 0, 0, 2]
    assert "Intervals without a reading, kept as gaps: 5 of 9." in record.notes
    named = [note.split(": ", 1)[1] for note in record.notes if note.startswith("Negative")]
    assert named == ["rain.csv, row 6, column 'rain'."]


def test_repeated_rows(read):
    text = hourly(1, 2, 3)
    record = read(text + "\n2020-06-24 01:00,2.0\n2020-06-24 02:00,")
    assert seen(record)["gauge"][1] == [1, 2, 3]
    with pytest.raises(InputError, match=r"two readings.* 2 in .*row 3.* 7 in .*row 5"):
        read(text + "\n2020-06-24 01:00,7")


@pytest.mark.parametrize(
    ("header", "unit", "mm"),
    [("rain_mm", None, 2), ("Rain (in)", None, 50.8), ("rain [mm/h]", None, 0.5), ("x", "cm", 20)],
)
def test_units(read, header, unit, mm):
    record = read(hourly(2, 0, header=f"time,{header}", step="15min"), unit=unit)
    assert seen(record)["gauge"][1] == [mm, 0]


def test_a_month_of_dew_is_no_wrong_unit(read):
    assert seen(read(hourly(*[0.2, 0] * 20, step="D")))["gauge"][1] == [0.2, 0] * 20


def test_one_hour_needs_its_length(read):
    assert read(hourly(3), step_minutes=30).step_s == 1800


DAYS_AMONG_HOURS = hourly(*[0, 1] * 50) + hourly(*[9] * 30, header="", start="2020-07-01", step="D")
MESSAGES = [
    (hourly(1, 2), {"timezone": None}, "Set `timezone`"),
    (hourly(1, 2), {"stamp": None}, 'stamp = "end"'),
    (hourly(1, 2), {"unit": None}, "states no unit. Set `unit`"),
    (hourly(0, 12), {"unit": "m"}, "row 3.*12000 mm in 1 h.*`unit`"),
    (hourly(*[300, 200] * 20), {}, "more than has ever fallen. Set `unit`"),
    (hourly(0.012, 0.002, 0.004), {}, "too little.*`unit`"),
    (hourly(1, 999.9, step="D"), {}, "row 3.*`nodata`"),
    (hourly(*range(80)), {}, "running totals"),
    (hourly(1), {}, "`step_minutes`"),
    (hourly(1, 2, step="10min"), {}, "10 minutes apart"),
    (hourly(*[1] * 20) + "\n2020-06-25 00:20,1", {}, "row 22.*between the others' steps"),
    (DAYS_AMONG_HOURS, {}, "row 102.*the record's step is 1"),
    ("date,rain\n2020-01-01,80\n2020-02-01,90\n2020-03-01,70", {}, "at most a day"),
    ("date,rain\n01/02/2020,1\n02/02/2020,1", {}, "day_first"),
    ("date,rain\n03-10-22,1\n03-10-23,1", {}, "row 2.*`date_format`"),
    ("date,rain\n01/01/50,1\n02/01/50,1", {"date_format": "%d/%m/%y"}, "falls in 2050"),
    (hourly(1, 2), {"date_format": "%Y %d %Q"}, "`date_format`.*cannot be used"),
    ("date,rain\n2020-01-01,1\n2020-13-01,1", {}, "row 3: '2020-13-01' cannot be read"),
    ("date,time,rain\n2020-01-01,01:00,1\n,02:00,1", {}, "row 3.*cannot be read"),
    (hourly(1, "2 mm"), {}, "'2 mm' in .*row 3 is no plain number"),
    (hourly(1, "2,5"), {}, "row 3 has 3 cells"),
    (hourly("1,2", header="time,a,b"), {}, "Set `column`"),
    (hourly("a,1", "b,1", header="time,station,rain"), {}, "several gauges"),
    (hourly(1, 2), {"location": None}, "Set `gauges`"),
    (hourly("NA", "NA"), {}, "no reading at all"),
    ("time,rain\n", {}, "no readings"),
    ("when,rain\n2020-01-01,1", {}, "set `time`"),
    ("", {}, "is empty"),
    ({"r.csv": hourly("7,1", header="time,gauge,rain")}, {}, "row 2: the gauge '7' is not in"),
    ({"r.csv": hourly(1, 2)}, {}, "none of the ids"),
    ({"007_alba.csv": hourly(1, 2)}, {}, "several of the ids"),
    ({}, {}, "holds no rain"),
]


@pytest.mark.parametrize(("files", "settings", "message"), MESSAGES, ids=[m[2] for m in MESSAGES])
def test_what_could_be_misread_is_named(read, files, settings, message):
    with pytest.raises(InputError, match=message):
        read(files, **settings)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "RAIN_INTERVALS", 1000)
    with pytest.raises(InputError, match=r"row 5.*limit is 1,000.*mistyped year"):
        read(hourly(1, 2, 3) + "\n2200-01-01 00:00,1")
    monkeypatch.setattr(limits, "TABLE_BYTES", 1000)
    with pytest.raises(InputError, match="limit is 1,000"):
        read({"007.csv.gz": hourly(*[0] * 100)})


@pytest.mark.parametrize(
    "settings", [{"timezone": "Rome"}, {"unit": "K"}, {"step_minutes": 50}, {"location": (9, 99)}]
)
def test_impossible_settings(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))):
        RainSource(path="rain.csv", **settings)


def test_workbooks_archives_and_damage(tmp_path):
    def one(name):
        return seen(read_rain(RainSource(path=tmp_path / name, location=(9, 44), **USUAL)))["gauge"]

    book = openpyxl.Workbook()
    for row in ["Date", "Rain"], [datetime(2020, 6, 24), 1.5], [datetime(2020, 6, 24, 1), 2]:
        book.active.append(row)
    book.save(tmp_path / "rain.xlsx")
    for name, cell in ("good.zip", 2), ("bad.zip", "2 mm"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("a/rain.csv", hourly(1.5, cell))
    assert one("rain.xlsx") == one("g*.zip") == ("2020-06-24 00:00", [1.5, 2])
    with pytest.raises(InputError, match=r"bad\.zip.a.rain\.csv, row 3"):
        one("bad.zip")
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(hourly(1, 2).encode())[:-9])
    with pytest.raises(InputError, match="damaged"):
        one("cut.csv.gz")


def test_the_checksum_covers_names_files_and_gauges(tmp_path):
    source = RainSource(path=tmp_path / "rain_*.csv", gauges=tmp_path / "gauges.csv")
    (tmp_path / "gauges.csv").write_text(GAUGES)
    sums = []
    for name, text in (
        ("rain_a.csv", "1"),
        ("rain_a.csv", "2"),
        ("rain_b.csv", ""),
        ("gauges.csv", ""),
    ):
        (tmp_path / name).write_text(text)
        sums.append(checksum(source))
    (tmp_path / "rain_b.csv").rename(tmp_path / "rain_c.csv")
    assert len({*sums, checksum(source)}) == 5


@given(
    seed=st.integers(0, 9999),
    minutes=st.sampled_from([15, 60, 180]),
    count=st.sampled_from([60, 60, 60, 5000]),
    separator=st.sampled_from(",;\t|"),
    is_compiled=st.booleans(),
)
def test_a_shuffled_table_gives_its_series(
    tmp_path_factory, seed, minutes, count, separator, is_compiled
):
    rng = np.random.default_rng(seed)
    mm = rng.choice([0, 0, 0, 0, 0, 0, 0.2, 1.4, 6], count)
    mm[1:-1][rng.random(count - 2) < 0.2] = np.nan
    times = pd.date_range("2020-10-24", periods=count, freq=f"{minutes}min", tz="UTC")
    table = pd.DataFrame({"time": times.tz_convert("Europe/Rome"), "rain": mm}).dropna()
    path = tmp_path_factory.mktemp("rain") / "rain.csv"
    table = pd.concat([table, table[:5]]).sample(frac=1, random_state=seed)
    table.to_csv(path, sep=separator, index=False, quoting=seed % 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sheets, "MANY_BYTES", 0 if is_compiled else 10**9)
        record = read_rain(RainSource(path=path, location=(9, 44), stamp="start", unit="mm"))
    [(first, values)] = record.series
    assert (record.step_s, record.origin_s) == (minutes * 60, 0)
    assert first * record.step_s == times[0].timestamp()
    np.testing.assert_array_equal(values, mm.astype(np.float32))


def test_the_hong_kong_observatory_as_published(data):
    path = data / "hong_kong" / "daily_HKO_RF_ALL.csv"
    source = RainSource(path=path, location=(114.174, 22.302), timezone="Asia/Hong_Kong", unit="mm")
    record = read_rain(source)
    start, mm = seen(record)["gauge"]
    assert start == "1884-02-29 16:00"
    days = pd.Series(mm, pd.date_range("1884-03-01", "2022-06-30"))
    assert (days["2008-06-07"], days.count()) == (307.1, 47_968)
    assert days["1940":"1946"].isna().all()
    assert any("6,687" in note for note in record.notes)
