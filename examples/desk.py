"""An exam desk. Type or scan each candidate's ID, and the kiosk checks that it is theirs.

pulsegate round open "Chemistry" --desk-only
export PULSEGATE_TOKEN=$(pulsegate token "Exam desk" --scope verify)
python desk.py http://127.0.0.1:8080 "Chemistry"

To try it on `pulsegate run --simulate`, add --rehearsal at the end.
"""

import os
import sys

import pulsegate


def check_in(kiosk: pulsegate.Kiosk, exam: str, candidate: str) -> str:
    try:
        result = kiosk.verify(candidate, round=exam, context={"desk": "hall A"}, on_prompt=tell)
    except (TimeoutError, pulsegate.PulsegateError) as error:
        return f"not checked: {error}"
    if result.granted:
        return f"admit {result.person}"  # result.report["signed"] is the proof to keep.
    if result.reason_code == "already_came":
        return "already checked in"
    return f"do not admit: {result.reason}"


def tell(prompt: str) -> None:
    print(f"  {prompt}", file=sys.stderr)


def main(url: str, exam: str, rehearsal: bool = False) -> None:
    kiosk = pulsegate.Kiosk(url, os.environ["PULSEGATE_TOKEN"], rehearsal=rehearsal)
    for candidate in filter(None, map(str.strip, sys.stdin)):
        print(f"{candidate}: {check_in(kiosk, exam, candidate)}", flush=True)


if __name__ == "__main__":
    is_rehearsal = sys.argv[3:] == ["--rehearsal"]
    if not (len(sys.argv) == 3 or is_rehearsal) or "PULSEGATE_TOKEN" not in os.environ:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], is_rehearsal)
