"""The command for schedulers."""

import json
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from lsmdb.cli.options import Scheduler
from lsmdb.cli.output import printable, say

if TYPE_CHECKING:
    from lsmdb.pipeline.refresh import Outcome

FAILED, WAITING = 1, 3


def refresh(
    study: Annotated[str | None, typer.Argument(help="Default: all.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a summary as JSON.")] = False,
    scheduler: Scheduler = None,
) -> None:
    """Take in inventory edits and new rain.

    It refits what is stale, and publishes what passes the gate. Exits with 1 if a study
    failed, and else with 3 if a run waits to be published.
    """
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import require_study
    from lsmdb.pipeline import refresh as refreshing
    from lsmdb.pipeline.scheduling import scheduled

    with connect(say) as connection:
        if study is not None:
            require_study(connection, study)
        names = connection.execute(
            "select study from lsm_core.studies where study = coalesce(%s, study) order by 1",
            [study],
        ).fetchall()
    outcomes = []
    with scheduled(scheduler, say):
        for (name,) in names:
            outcomes.append(outcome := refreshing.refresh(name, partial(_log, name)))
            stream = sys.stderr if as_json or outcome.result == "failed" else sys.stdout
            for line in _tell(outcome):
                print(_line(name, line), file=stream, flush=True)
    if as_json:
        print(json.dumps({"studies": [asdict(each) for each in outcomes]}, default=str))
    elif not names:
        print("There are no studies.")
    results = {each.result for each in outcomes}
    raise typer.Exit(FAILED if "failed" in results else WAITING if "waiting" in results else 0)


def _line(study: str, text: str) -> str:
    stamp = "" if sys.stderr.isatty() else f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} "
    return printable(f"{stamp}{study}: {' '.join(text.split())}")


def _log(study: str, text: str) -> None:
    print(_line(study, text), file=sys.stderr)


def _tell(outcome: "Outcome") -> list[str]:
    held = f"Run {outcome.waiting_run_id} is not published. {outcome.reason}"
    lines = {
        "unchanged": ["Nothing has changed"],
        "rain": [],
        "published": [f"Published run {outcome.run_id}"],
        "pinned": [held],
        "waiting": [f"{held} `lsmdb runs publish` overrules this."],
        "failed": [f"Error: {outcome.reason}"],
    }[outcome.result]
    for each in outcome.models:
        model, status, gap = each["model"], each["rain_status"], each["rain_missing_share"]
        if status == "missing":
            lines.append(f"{model} has no scores under the latest rain, which is missing")
        elif status == "late":
            lines.append(
                f"{model} has no scores under the rain of {each['rain_day']}, which is late"
            )
        elif status and outcome.result != "unchanged":
            but = f", which is missing on {gap:.1%} of the grid" if gap else ""
            lines.append(f"{model} is scored under the rain of {each['rain_day']}{but}")
    return lines
