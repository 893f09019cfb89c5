from datetime import date, datetime, time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmdb.errors import InputError
from lsmdb.load.dates import read_dates


def read(*typed, day_first=None):
    column = pd.Series(typed, range(2, len(typed) + 2), object, "when")
    return read_dates(column, day_first, "f.csv")


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        *[
            (typed, "2009-06-24", "2009-06-24 23")
            for typed in (
                "24.06.2009",
                "June 24th, 2009",
                39988,
                20090624,
                "2009/06/24 00:00:00+00",
            )
        ],
        *[
            (typed, "2009-06-24 14", "2009-06-24 14")
            for typed in (
                "24 Jun 2009 14:00",
                "6/24/2009 2:35 PM",
                "2009-06-24 14:00",
                "2009/06/24 14:59:59",
                39988.6,
                "2009-06-24T14:00:00Z",
            )
        ],
        ("12-Apr-98", "1998-04-12", "1998-04-12 23"),
        (2006.0, "2006-01-01", "2006-12-31 23"),
        ("10/2014", "2014-10-01", "2014-10-31 23"),
        ("1996/08/xx", "1996-08-01", "1996-08-31 23"),
        ("April, 1782", "1782-04-01", "1782-04-30 23"),
        ("2017-2020", "2017-01-01", "2020-12-31 23"),
        ("2009-06-24/2009-07-01", "2009-06-24", "2009-07-01 23"),
        ("24.06.2009 - 01.07.2009", "2009-06-24", "2009-07-01 23"),
        ("before 1995", None, "1994-12-31 23"),
        (">1995", "1996-01-01", None),
        ("since 1995", "1995-01-01", None),
    ],
)
def test_forms(typed, first, last):
    dates = read(typed)
    assert dates.earliest[0] == (first and datetime.fromisoformat(first))
    assert dates.latest[0] == (last and datetime.fromisoformat(last + ":59:59"))


@pytest.mark.parametrize(
    "typed", ["20123", "Placemark", "2999-01-01", "31/02/2009", "2020-2017", "Jun-09", 2014.1, 0]
)
def test_nonsense_is_unknown_and_reported(typed):
    dates = read("-", typed, None)
    assert list(dates.earliest) == list(dates.latest) == [None] * 3
    assert list(dates.text) == ["-", str(typed), None]
    assert dates.notes[0].startswith("1 record has") and f"row 3: '{typed}'" in dates.notes[0]


def test_one_row_or_the_setting_settles_the_order():
    assert read("07/06/2008", "24/06/2009").earliest[0] == datetime(2008, 6, 7)
    assert read("07/06/2008", "06/24/2009").earliest[0] == datetime(2008, 7, 6)
    assert read("07/06/2008", day_first=False).earliest[0] == datetime(2008, 7, 6)


@pytest.mark.parametrize(
    "typed",
    [["07/06/2008"], ["07/06/2008", "31/06/2008"], ["24/06/2009", "06/24/2009"], ["03-10-22"]],
)
def test_an_unsettled_order_is_asked_for(typed):
    with pytest.raises(InputError, match=r"f\.csv: column 'when'.*row 2.*day_first"):
        read(*typed)


@given(
    st.dates(date(1000, 1, 1), date(2024, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%Y%m%d", "%A, %B %d, %Y", "%d-%b-%Y"]),
)
def test_any_day_comes_back(day, form):
    dates = read(day.strftime(form), day_first=True)
    assert dates.earliest[0] == datetime.combine(day, time.min)
    assert dates.latest[0] == datetime.combine(day, time(23, 59, 59))


@given(
    st.lists(st.sampled_from([*"-/.:>_? ", "0", "12", "31", "1999", "may", "x", "²"])).map("".join)
)
def test_any_text_gives_an_ordered_range_or_none(typed):
    dates = read(typed, day_first=True)
    assert (dates.earliest[0] or datetime.min) < (dates.latest[0] or datetime.max)
