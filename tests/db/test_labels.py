from hypothesis import example, given
from hypothesis import strategies as st

from lsmdb.load.text import label_key
from tests.sites import one


@given(st.text("aB12- \t\n", max_size=12))
@example(" Unit  1 2 b ")
def test_sql_and_python_spell_a_label_alike(db, label):
    assert one(db, "select lsm_core.label_key(%s)", label) == label_key(label)
