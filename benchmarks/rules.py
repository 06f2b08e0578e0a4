"""The cost of one evaluation, from panels to result, for 10 and 1,000 facts.

    python -m casehub.rules.fetch_drools
    python -m benchmarks.rules

Both engines run the tests' payments policy, interleaved. The peers are the bridge alone, which
every evaluation includes, and the same policy as a plain Python function.
"""

import argparse
import statistics
import sys
import time

from casehub.errors import CasehubError
from casehub.rules import RuleSet
from tests.rules import policy

PLAIN = "plain Python"


def context_of(facts):
    context = policy.context(1, lines=facts - 3)
    context["episodic"]["memory"] = [{"attributes": {"kind": "chargeback"}}]
    assert sum(map(len, policy.BRIDGE.facts(context).values())) == facts
    return context


def milliseconds_each(evaluate, context, seconds):
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        evaluate(context)
        calls += 1
    return elapsed / calls * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each entrant in a round")
    options = parser.parse_args()

    engines = {}
    for name, language in {"CLIPS": "clp", "Drools": "drl"}.items():
        start = time.perf_counter()
        engines[name] = RuleSet(policy.engine(language), policy.BRIDGE).evaluate
        print(f"{name} started and compiled in {time.perf_counter() - start:.2f} s")
    entrants = {PLAIN: policy.expected, "bridge alone": policy.BRIDGE.facts, **engines}

    print(f"\n{'facts':>6}  {'':14}{'median ms':>10}{'range':>20}{'× plain':>10}{'× CLIPS':>10}")
    for facts in 10, 1000:
        context = context_of(facts)
        for name, evaluate in engines.items():
            assert evaluate(context) == policy.expected(context), f"{name} gives a wrong result"
            # The JVM compiles hot code only after many calls.
            milliseconds_each(evaluate, context, options.seconds * 6)
        times = {name: [] for name in entrants}
        for _ in range(options.rounds):
            for name, evaluate in entrants.items():
                times[name].append(milliseconds_each(evaluate, context, options.seconds))
        medians = {name: statistics.median(each) for name, each in times.items()}
        for name, median in medians.items():
            spread = f"{min(times[name]):.3f} to {max(times[name]):.3f}"
            ratios = f"{median / medians[PLAIN]:10.1f}{median / medians['CLIPS']:10.2f}"
            print(f"{facts:6}  {name:14}{median:10.3f}{spread:>20}{ratios}")


if __name__ == "__main__":
    try:
        main()
    except CasehubError as error:
        sys.exit(str(error))
