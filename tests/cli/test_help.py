"""The commands' help, as a terminal of 80 columns shows it."""

import pytest
from typer.testing import CliRunner

from lsmdb.cli import app


@pytest.mark.parametrize("group", [[], *([each.name] for each in app.registered_groups)], ids=str)
def test_no_summary_is_cut_short(group):
    shown = CliRunner().invoke(app, [*group, "--help"], terminal_width=78).stdout
    summaries = shown.split("Commands:\n")[1].splitlines()
    assert len(summaries) > 1
    assert [line for line in summaries if line.endswith("...")] == []
