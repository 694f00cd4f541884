"""The command that reads the audit log."""

from dataclasses import asdict
from pathlib import Path

import click

from pulsegate.cli.common import FILE, home, json_option, say, store
from pulsegate.sources import COMMAND_LINE


@click.command()
@click.option("--last", type=click.IntRange(1, 10**9), default=50, help="How many events (50).")
@click.option("--search", "text", default="", help="Whole words of an event, or part of a name.")
@click.option("--kind", default="", help="Such as granted or alarm.")
@click.option("--person", metavar="NAME")
@click.option("--since", default="", metavar="DATE")
@click.option("--until", default="", metavar="DATE")
@click.option("--out", type=FILE, help="Write every event that is found as CSV.")
@click.option("--verify", is_flag=True, help="Check that no event was altered, added or removed.")
@json_option
def log(
    last: int, person: str | None, out: Path | None, verify: bool, text: str, kind: str, **days: str
) -> None:
    """Show the latest events."""
    from pulsegate.files.tables import write_table
    from pulsegate.operations import events

    held = store()
    if verify:
        count = held.audit.chain.verify()
        return say({"intact": True, "events": count}, f"the log is intact: {count} events")
    who = held.person(person).id if person else ""
    zone = home().settings.clock.tzinfo
    search = events.search_for(zone, text, kind, who, days["since"], days["until"])
    if out:
        write_table(out, events.COLUMNS, events.rows(held.audit.find_all(search)))
        held.log("log exported", None, COMMAND_LINE)
        return say({"out": str(out)}, f"wrote {out}")
    found = held.audit.find(search, last)[::-1]
    lines = (
        "\t".join(value or "-" for value in (e.at, e.kind, e.person, e.source, e.detail))
        + (f"\t{e.door}" if e.door else "")
        for e in found
    )
    return say([asdict(event) for event in found], "\n".join(lines) or "no event was found")
