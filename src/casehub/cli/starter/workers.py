"""The code behind the capabilities of case.yaml."""

from typing import Any

from casehub import worker


@worker("assess")
def assess(input: dict[str, Any]) -> dict[str, Any]:
    returned = [item for item in input["order"]["items"] if item["returned"]]
    return {"items": len(returned), "amount": sum(item["price"] for item in returned)}
