"""Which cases have jobs in this process's hands."""

from casehub.wakeup import Wakeup


class HeldJobs:
    """Counts, by case, the jobs that are running here or are next in line to."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._awaited: dict[str, Wakeup] = {}

    def __contains__(self, case_id: str) -> bool:
        return case_id in self._counts

    def add(self, case_id: str) -> None:
        self._counts[case_id] = self._counts.get(case_id, 0) + 1

    def remove(self, case_id: str) -> None:
        if left := self._counts.pop(case_id) - 1:
            self._counts[case_id] = left
        elif wakeup := self._awaited.pop(case_id, None):
            wakeup.set_off()

    async def until_none(self, case_id: str, at_most: float) -> None:
        if case_id in self._counts:
            await self._awaited.setdefault(case_id, Wakeup()).wait(0, at_most)
