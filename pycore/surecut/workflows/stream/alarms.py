"""A run that looks for anomalies, told as episodes and not as a miss rate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import Any

from surecut.findings import Finding
from surecut.online import Performance
from surecut.online.series import EPISODE_GAP
from surecut.online.tally import Episode
from surecut.workflows.stream.outcome import Outcome, moment
from surecut.workflows.view import Detail, Figure, View
from surecut.workflows.wording import counted, number, percent

EPISODES_SHOWN = 20
# Past this many flagged scores, and half of those watched, a series is moving and not anomalous.
RESTLESS = 400


def with_alarms(view: View, outcomes: Sequence[Outcome], result: Performance, dated: bool) -> View:
    found = [(outcome, episode) for outcome in outcomes for episode in outcome.tally.episodes]
    found.sort(key=lambda pair: pair[1].end, reverse=True)
    listing = [_described(outcome, episode, dated) for outcome, episode in found]
    total = sum(outcome.tally.n_episodes for outcome in outcomes)
    watched = _watched(result)
    headline = f"{counted(total, 'alarm episode') if total else 'No alarm'} in "
    headline += f"{counted(watched, 'score')} watched"
    if len(outcomes) > 1:
        troubled = sum(bool(outcome.tally.n_episodes) for outcome in outcomes)
        headline += f", in {troubled:,} of {len(outcomes):,} series" if total else ""
    if continued := sum(entry["continues"] for entry in listing):
        headline += f", of which {continued:,} began before this run"
    share = result.misses / watched if watched else nan
    figures = [
        Figure(
            "Episodes", f"{total:,}", f"Flagged scores at most {EPISODE_GAP} steps apart are one."
        ),
        Figure("Flagged scores", f"{result.misses:,}", "Those above their threshold."),
        Figure("Share flagged", percent(share, 2), "Of those watched, real anomalies included."),
    ]
    view = replace(
        view,
        headline=f"{headline}.",
        values={**view.values, "n_episodes": total, "episodes": listing},
        figures=figures,
        details=[*([_table(listing, outcomes[0])] if total else []), *view.details],
        alarm=total > 0,
    )
    return view.with_findings(*_cautions(outcomes, result))


def _watched(result: Performance) -> int:
    return round(result.steps * (1 - result.infinite_share)) if result.steps else 0


def _cautions(outcomes: Sequence[Outcome], result: Performance) -> Iterator[Finding]:
    if result.infinite_share > 0.5:
        message = (
            f"{counted(result.steps - _watched(result), 'score')} came while a series was still "
            "learning what is normal, and could raise no alarm. Give it more history, or a higher "
            "alpha."
        )
        yield Finding("still_learning", message, "caution", "alpha")
    if any(item.result.misses > max(RESTLESS, _watched(item.result) / 2) for item in outcomes):
        message = (
            "Most scores of a series are flagged, as when it keeps rising. For a counter or a "
            "trend, give its change from step to step, or a forecast."
        )
        yield Finding("always_flagged", message, "caution", "score")


def _described(outcome: Outcome, episode: Episode, dated: bool) -> dict[str, Any]:
    dated = dated and outcome.timed
    return {
        **({"series": outcome.name} if outcome.name else {}),
        "episode": episode.number,
        "start": moment(episode.start, dated),
        "end": moment(episode.end, dated),
        "peak": episode.peak,
        "peak_at": moment(episode.peak_at, dated),
        "misses": episode.misses,
        "continues": episode.number <= outcome.ending.earlier_episodes,
    }


def _table(listing: Sequence[dict[str, Any]], first: Outcome) -> Detail:
    unit = "" if first.timed else " row"
    header = {"series": "Series"} if first.name else {}
    header |= {"start": f"Start{unit}", "end": f"End{unit}", "peak": "Peak", "misses": "Flagged"}
    shown = (
        entry
        | {"peak": number(entry["peak"], 4)}
        | ({"start": "before this run"} if entry["continues"] else {})
        for entry in listing[:EPISODES_SHOWN]
    )
    rows = [[str(entry[key] or "–") for key in header] for entry in shown]
    hidden = len(listing) - len(rows)
    caption = f"{hidden:,} earlier ones are in the JSON figures." if hidden else ""
    return Detail(
        "Episodes, latest first",
        [*header.values()],
        rows,
        caption,
        private=["episodes"],
        unfolded=True,
    )
