"""Compares two fingerprints: python compare_prints.py FIRST.png SECOND.png"""

import sys

import pulsegate

MOST_FALSE_MATCHES = 1e-4  # Two strangers' prints are taken for one finger this often.


def main(first: str, second: str) -> int:
    try:
        comparison = pulsegate.compare("fingerprint", first, second)
    except pulsegate.PulsegateError as error:
        print(f"cannot compare them: {error}", file=sys.stderr)
        return 2
    is_match = comparison.false_match_rate <= MOST_FALSE_MATCHES
    verdict = "the same finger" if is_match else "no match"
    print(f"{verdict}: strangers are as alike 1 time in {1 / comparison.false_match_rate:,.0f}")
    return 0 if is_match else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
