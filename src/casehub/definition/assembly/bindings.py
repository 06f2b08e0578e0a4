"""Reads capabilities and bindings, and gives each binding its input and output."""

from collections.abc import Mapping
from dataclasses import dataclass

from casehub.definition.assembly.scope import Scope
from casehub.definition.assembly.subcases import read_sub_case
from casehub.definition.assembly.tasks import read_gate, read_task
from casehub.definition.model import (
    BUILT_IN_PANELS,
    Binding,
    Capability,
    Group,
    HumanTask,
    Merge,
    OutcomePolicy,
    Routing,
    SubCase,
)
from casehub.definition.report import advice, listing
from casehub.definition.schedule import Cron, Interval, parse_zone
from casehub.definition.syntax.shapes import Section
from casehub.expr import Expression
from casehub.values import encode, show


def writable_panels(context: Scope) -> list[str]:
    return ["working", *(name for name in context.panels or () if name not in BUILT_IN_PANELS)]


def read_capability(section: Section, context: Scope) -> Capability:
    if section["outputPanel"] not in (writable := writable_panels(context)):
        section.refuse(
            "outputPanel",
            f"results go to working or to a panel declared under panels, not to "
            f"{show(section['outputPanel'])}. Choose from {listing(map(show, writable))}.",
        )
    # Each binding compiles these in its own scope, but one that nothing names is checked too.
    widest = context.with_variables("item", "key")
    widest.optional(section, "inputProjection")
    widest.of_a_value().optional(section, "outputProjection")
    routing = section["routing"]
    return Capability(
        name=section["name"],
        line=section.line,
        description=section["description"],
        routing=routing
        and Routing(
            threshold=routing["threshold"],
            min_observations=routing["minObservations"],
            blend=routing["blend"],
            newcomers=routing["newcomers"],
        ),
    )


@dataclass(frozen=True)
class BindingReader:
    """What a binding may refer to."""

    context: Scope
    capabilities: Mapping[str, Capability]
    capability_sections: Mapping[str, Section]
    groups: Mapping[str, Group]

    def read(self, section: Section) -> Binding:
        name, fans_out = section["name"] or "", "forEach" in section
        scope = self.context.with_variables("item", "key") if fans_out else self.context
        change = section.part("on").part("contextChange")
        guard = (self.context.optional(change, "filter"), self.context.optional(section, "when"))
        capability = self.capability_sections.get(section["capability"])
        input, output = self._projections(section, capability, scope)
        merge = Merge.DEEP_MERGE if fans_out else Merge.LAST_WRITER_WINS
        _check_companions(section)
        return Binding(
            name=name,
            line=section.line,
            guard=tuple(part for part in guard if part is not None),
            listen_panel=self._listen_panel(change),
            schedule=_schedule(section.part("on").part("schedule")),
            after=section["after"] or None,
            action=self._action(section, name, scope),
            gate=section["gate"] and read_gate(section["gate"], name, scope),
            input=input,
            output=output,
            output_panel=capability["outputPanel"] if capability else "working",
            context_write=section["contextWrite"] or {},
            merge=Merge(section["conflictResolverStrategy"] or merge),
            policy=_policy(section.part("outcomePolicy")),
            evidence=scope.optional(section, "evidence"),
            once=section["once"],
            for_each=self.context.optional(section, "forEach"),
            item_key=Scope(None, ("item",)).optional(section, "itemKey"),
            undo=self._capability(section, "undo"),
            wording=section["wording"],
        )

    def _action(
        self, section: Section, name: str, scope: Scope
    ) -> Capability | HumanTask | SubCase:
        if "humanTask" in section:
            return read_task(section.part("humanTask"), name, scope)
        if "subCase" in section:
            return read_sub_case(section, self.groups)
        named = self._capability(section, "capability")
        return named or Capability(name="", line=section.line, description="", routing=None)

    def _capability(self, section: Section, key: str) -> Capability | None:
        wanted = section[key]
        if wanted is not None and wanted not in self.capabilities:
            hint = advice(wanted, self.capabilities)
            section.refuse(key, f"{show(wanted)} is not under spec.capabilities. {hint}")
        return self.capabilities.get(wanted)

    @staticmethod
    def _projections(
        section: Section, capability: Section | None, scope: Scope
    ) -> tuple[Expression, Expression]:
        name = encode(section["name"] or "").decode()
        fans_out = "forEach" in section
        if capability is not None:
            owner, input_key, output_key = capability, "inputProjection", "outputProjection"
            default_output = "."
        else:
            owner = section.part("humanTask" if "humanTask" in section else "subCase")
            input_key, output_key = "inputMapping", "outputMapping"
            default_output = f"{{{name}: {{($key): .}}}}" if fans_out else f"{{{name}: .}}"
        default_input = "$item" if fans_out else "{}" if "humanTask" in section else "."
        input = scope.optional(section, "inputProjectionOverride")
        if input is None:
            input = scope.required(owner, input_key, default_input)
        return input, scope.of_a_value().required(owner, output_key, default_output)

    def _listen_panel(self, change: Section) -> str | None:
        panel: str | None = change["listenPanel"]
        panels = self.context.panels or ()
        if panel is not None and panel not in panels:
            change.refuse("listenPanel", f"{show(panel)} is not a panel. {advice(panel, panels)}")
        return panel


def _check_companions(section: Section) -> None:
    if "gate" in section and ("humanTask" in section or "subCase" in section):
        section.refuse("gate", "only a binding that names a capability can have a gate.")
    if "undo" in section and ("humanTask" in section or "subCase" in section):
        section.refuse("undo", "only a binding that names a capability has work to undo.")
    if "itemKey" in section and "forEach" not in section:
        section.refuse("itemKey", 'this names the elements of a list, so it needs "forEach".')


def _schedule(section: Section) -> Interval | Cron | None:
    if section["cron"]:
        if "from" in section:
            section.refuse("from", 'a cron line counts from nothing. Use "every" for an interval.')
        return Cron(section["cron"], parse_zone(str(section["timezone"])))
    if "timezone" in section and "every" in section:
        section.refuse("timezone", 'an interval has no time zone. Use "cron" for a time of day.')
    return section["every"] and Interval(section["every"], section["from"] == "guard")


def _policy(section: Section) -> OutcomePolicy:
    return OutcomePolicy(
        on_decline=section["onDecline"],
        on_failure=section["onFailure"],
        on_expired=section["onExpired"],
        max_reroutes=section["maxRerouteAttempts"],
    )
