"""How soon trust routing turns away from a worker with 1,000 good results that starts to fail.

    scripts/benchmark turning_away [--seeds N]

The clock stands still, and there is no threshold. The only other worker fails one item in five.
"""

import argparse
import asyncio
import random
from unittest.mock import patch

from benchmarks.measuring import in_flight, print_table, scratch_folder, verdict
from casehub import open_hub, worker
from casehub.definition import parse_definition
from casehub.testing import ManualClock

JUDGED = parse_definition("""
name: judged
spec:
  capabilities: [{name: judge, outputProjection: "{verdict: .}", routing: {strategy: trust}}]
  bindings: [{name: judge, when: .verdict == null, capability: judge}]
  completion: {doneWhen: .verdict != null}
""")
_RECORD, _ITEMS = 1000, 100


async def share_kept(seed):
    """The part of the 100 items after it starts to fail that still goes to the veteran first."""
    chance, asked = random.Random(seed), []
    success = {"veteran": 1.0, "rival": 0.8}

    def judge(name):
        @worker("judge", name=name, attempts=1)
        async def answer(input):
            asked.append(name)
            if chance.random() >= success[name]:
                raise ValueError("No verdict.")
            return {}

        return answer

    async def first_asked(_=None):
        asked.clear()
        await (await hub.start("judged", {})).wait()
        return asked[0] if asked else None

    # Routing draws its lots from the cases' ids.
    with (
        patch("secrets.token_hex", lambda size: chance.randbytes(size).hex()),
        scratch_folder() as at,
    ):
        options = {"definitions": [JUDGED], "clock": ManualClock()}
        async with open_hub(at / "cases.db", workers=[judge("veteran")], **options) as hub:
            await in_flight(100, first_asked, range(_RECORD))
        success["veteran"] = 0.0
        async with open_hub(at / "cases.db", workers=map(judge, success), **options) as hub:
            return [await first_asked() for _ in range(_ITEMS)].count("veteran") / _ITEMS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    shares = [asyncio.run(share_kept(seed)) for seed in range(parser.parse_args().seeds)]
    lost = sum(share < 0.5 for share in shares)
    print_table(
        ["", "items kept of 100", "seeds in which it lost most", ""],
        [
            "the veteran",
            f"{min(shares) * _ITEMS:.0f} to {max(shares) * _ITEMS:.0f}",
            f"{lost} of {len(shares)}",
            verdict(lost >= 0.95 * len(shares)),
        ],
    )


if __name__ == "__main__":
    main()
