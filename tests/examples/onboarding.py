import json

from tests.examples.running import EXAMPLES, input_of

FOLDER = EXAMPLES / "onboarding"
APPLICATION = input_of("onboarding/application.json")


def calls_in(folder, call):
    """Those of one kind that the example's stand-ins have noted, but for one half written."""
    file = folder / "calls.jsonl"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return [each for each in map(json.loads, lines) if each["call"] == call]
