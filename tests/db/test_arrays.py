import numpy as np
import pytest

from lsmdb.db.arrays import from_binary, to_binary


@pytest.mark.parametrize("length", [0, 1, 500])
@pytest.mark.parametrize(("dtype", "sql_type"), [("i4", "int4[]"), ("f4", "float4[]")])
def test_arrays_arrive_and_return_unchanged(db, length, dtype, sql_type):
    values = np.random.default_rng(0).normal(0, 1e6, length).astype(dtype)
    with db.transaction(force_rollback=True):
        db.execute(f"create temporary table sent (numbers {sql_type})")
        with db.cursor().copy("copy sent from stdin (format binary)") as copy:
            copy.set_types(["bytea"])
            copy.write_row([to_binary(values, dtype)])
        [(listed, sent)] = db.execute("select numbers, array_send(numbers) from sent", binary=True)
    assert listed == from_binary(sent, dtype).tolist() == values.tolist()
