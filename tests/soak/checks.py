"""What must be true after the soak, however the processes were killed."""

from collections import Counter

from casehub import Conflict, PlanItemCompleted, Principal
from casehub.memory import MemoryQuery
from tests.erasure.traces import holds
from tests.soak.claims import CLAIM, LEARNING_CLAIM, claim_of

_OWNING = "TaskClaimed", "TaskAssigned", "TaskInherited", "TaskReleased"
_OPEN = "RUNNING", "WAITING", "SUSPENDED", "FAULTED"


class Checks:
    """Collects a line in `faults` for each thing that is not as it must be."""

    def __init__(self, hub, db, seed, notes):
        self.faults = []
        self._db, self._notes = db, notes
        self._claims = [claim_of(seed, n) for n in sorted(notes["begun"])]
        tenants = {claim.tenant for claim in self._claims}
        auditors = [Principal("auditor", tenant=each, roles={"operator"}) for each in tenants]
        self._hubs = {auditor.tenant: hub.acting_as(auditor) for auditor in auditors}

    async def run(self):
        self._expect("Crashed nodes", dict(self._notes["crashed"]), {})
        self._expect("Faulted claims", dict(self._notes["faulted"]), {})
        self._expect("Events out of turn", dict(self._notes["stray"]), {})
        self._expect("Ends that a subscriber got", bool(self._notes["followed"]), True)
        for tenant, hub in self._hubs.items():
            await self._check_tenant(tenant, hub)
        for claim in self._claims:
            await self._check_claim(claim, self._hubs[claim.tenant])
        self._expect("Erased text in the database", await holds(self._db, "customer:gone"), False)
        return self.faults

    def _expect(self, what, found, wanted):
        if found != wanted:
            self.faults.append(f"{what}: expected {wanted!r:.300}, found {found!r:.300}.")

    async def _check_tenant(self, tenant, hub):
        claims = [each for each in self._claims if each.tenant == tenant and each.turn != "prune"]
        self._expect(f"Claims of {tenant}", await hub.count(definition="claim"), len(claims))
        left_open = [each.id for each in await hub.summaries(limit=None) if each.status in _OPEN]
        self._expect(f"Open cases of {tenant}", left_open, [])
        self._expect(f"Jobs of {tenant}", await hub.count_jobs(), {})
        self._expect(f"Tasks of {tenant}", await hub.tasks(), [])
        self._expect(f"Assigned tasks of {tenant}", await hub.tasks(assigned=True), [])
        views = [view for view in await hub.cases(limit=None) if not view.erased]
        unheard = [view.id for view in views if view.id not in self._notes["heard"]]
        self._expect(f"Cases of {tenant} whose end was not observed", unheard, [])
        memories = [memory async for memory in hub.memory.export(tenant_id=tenant)]
        noted = Counter((memory.domain, memory.case_id or memory.key) for memory in memories)
        self._expect(f"Repeated memories of {tenant}", [k for k in noted if noted[k] > 1], [])
        ends = sum(memory.domain == "ends" for memory in memories)
        self._expect(f"Ends remembered in {tenant}, at least", min(ends, len(views)), len(views))

    async def _check_claim(self, claim, hub):
        name, notes = f"Claim {claim.n} ({claim.turn})", self._notes
        self._check_effects(name, claim)
        case = await hub.find("claim", str(claim.n))
        self._expect(f"{name}, found by its key", case is not None, claim.turn != "prune")
        if case is None:
            self._expect(f"{name}, cases left", await hub.count(), 0)
            return
        view = await case.view()
        self._expect(f"{name}, ids", set(notes["started"][claim.n]), {case.id})
        self._expect(f"{name}, status", view.status, claim.status)
        self._expect(f"{name}, erased", view.erased, claim.turn == "erase")
        self._expect(f"{name}, held", bool(view.hold), claim.turn == "hold")
        await self._check_index(name, claim, hub, view)

        query = MemoryQuery(
            entity_ids=[claim.input["customer"]],
            domain="claims",
            tenant_id=claim.tenant,
            case_id=case.id,
        )
        closed = not view.erased and claim.status != "CANCELLED"
        remembered = closed and claim.turn != "hold"
        self._expect(f"{name}, memories", len(await hub.memory.query(query)), int(remembered))
        said = [(each.author, each.text) for each in await case.comments()]
        rang = [("ben", f"Rang {claim.input['customer']}.")]
        self._expect(f"{name}, comments", said, [] if view.erased else rang)
        if closed:
            self._check_results(name, claim, view.working)
            self._expect(f"{name}, milestones", view.episodic["milestones"], ["verified"])
            revised = (await case.outcome()).note == "It was a fraud."
            self._expect(f"{name}, revised", revised, claim.turn == "revise")
            self._check_log(name, claim, await case.events())
        if not view.erased and claim.turn != "migrate":
            learns = view.version == LEARNING_CLAIM.version
            await self._check_replay(name, case, LEARNING_CLAIM if learns else CLAIM)
        if claim.turn == "migrate":
            self._expect(f"{name}, version", view.version, "2")

    def _check_effects(self, name, claim):
        """What was done outside. A call that is repeated with its idempotency key counts once."""
        notes = self._notes
        tenants = {each for both in notes["assessed"][claim.n] for each in both}
        self._expect(f"{name}, other tenants", tenants - {claim.tenant}, set())
        payments = [amount for amount, _ in {tuple(each) for each in notes["paid"][claim.n]}]
        self._expect(f"{name}, payments", payments, [claim.amount] * (claim.status == "COMPLETED"))
        self._expect(f"{name}, faulted", claim.n in notes["mended"], claim.turn == "retry")
        self._check_reserves(name, claim)

    async def _check_index(self, name, claim, hub, view):
        found = await hub.summaries(where={"n": claim.n, "amount": claim.amount})
        row = view.id, f"Claim {claim.n} of {claim.input['customer']}", claim.status
        listed = [(each.id, each.label, each.status) for each in found]
        self._expect(f"{name}, in a list", listed, [] if view.erased else [row])

    async def _check_replay(self, name, case, definition):
        try:
            replayed = await case.replay(definition)
        except Conflict as refusal:
            if "Something that it recalled has been erased" not in str(refusal):
                self.faults.append(f"{name}: {refusal}")
        else:
            self._expect(f"{name}, a replay's change", replayed.changed and replayed.parting, False)

    def _check_reserves(self, name, claim):
        reserved = dict(self._notes["reserved"][claim.n])
        released = Counter(key for key, _ in set(map(tuple, self._notes["released"][claim.n])))
        self._expect(f"{name}, releases", released, Counter(released.keys() & reserved.keys()))
        left = [amount for key, amount in reserved.items() if key not in released]
        self._expect(f"{name}, reserves", left, [claim.amount] * (claim.status == "COMPLETED"))

    def _check_results(self, name, claim, working):
        pages, owners = claim.input["pages"], claim.input["owners"]
        lengths = {str(key): len(page) for key, page in enumerate(pages)}
        self._expect(f"{name}, pages", working.get("lengths"), lengths)
        found = [working["screen"][str(key)]["found"] for key in range(len(owners))]
        self._expect(f"{name}, owners", found, [owner.upper() for owner in owners])
        self._expect(f"{name}, stamp", working["stamp"], "/".join(["stamped", *pages]))
        prices = {garage: quote["price"] for garage, quote in working["quotes"].items()}
        self._expect(f"{name}, quotes", prices, {"prompt": 100, "prompt too": 100})
        voters = sorted(vote["completedBy"] for vote in working["vote"].values())
        self._expect(f"{name}, voters", voters, ["ana", "ben"])
        filed = [number for number, _ in set(map(tuple, self._notes["filed"][claim.n]))]
        self._expect(f"{name}, the agent's filings", filed, [working["advice"]])
        others = set(self._notes["allowed"][claim.n]) - {working["advice"]}
        self._expect(f"{name}, other filings approved", others, set())
        verified = working["verified"]
        self._expect(f"{name}, letters", verified["letters"], ["first", "second"])
        self._expect(f"{name}, steps' results", verified["tokens"], verified["seen"])
        amounts = working["amount"], working["assessed"], working["review"]["amount"]
        self._expect(f"{name}, amounts", amounts, (claim.amount,) * 3)

    def _check_log(self, name, claim, events):
        self._expect(f"{name}, seqs", [e.seq for e in events], list(range(1, len(events) + 1)))
        results = [each for each in events if isinstance(each, PlanItemCompleted)]
        counted = Counter(each.binding for each in results if each.binding != "remind")
        rounds = 1 + (claim.turn == "correct")
        wanted = Counter(
            verify=1, stamp=1, advise=1, quotes=2, vote=2, pay=claim.status == "COMPLETED"
        )
        wanted.update(reserve=rounds, assess=rounds, review=rounds)
        wanted.update(read=len(claim.input["pages"]), screen=len(claim.input["owners"]))
        self._expect(f"{name}, results", counted, wanted)
        had = Counter((each.type, each.binding) for each in events if each.type in _OWNING)
        owned = Counter({("TaskClaimed", "verify"): 1})
        owned.update([("TaskClaimed", "review"), ("TaskAssigned", "review")] * rounds)
        owned.update([("TaskClaimed", "pay"), ("TaskInherited", "pay")] * (rounds - 1))
        self._expect(f"{name}, assignees", had, owned)
        steps = Counter(each.binding for each in events if each.type == "StepRecorded")
        self._expect(f"{name}, steps", steps, Counter(verify=2, advise=5))
        reached = sum(each.type == "MilestoneReached" for each in events)
        self._expect(f"{name}, milestones reached", reached, 1)
        reviewed = {each.input["amount"] for each in results if each.binding == "review"}
        self._expect(
            f"{name}, answers lost", set(self._notes["reviewed"][claim.n]) - reviewed, set()
        )
