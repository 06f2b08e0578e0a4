"""What an expression can see at its place in a definition."""

from dataclasses import dataclass, field, replace

from casehub.definition.syntax.shapes import Code, Section
from casehub.expr import Expression, ExpressionSyntaxError, compile_expression


@dataclass(frozen=True)
class Scope:
    panels: tuple[str, ...] | None
    """None where an expression sees a plain value, such as a result."""
    variables: tuple[str, ...] = ()
    sites: dict[Expression, Code] = field(default_factory=dict)
    """The context expressions compiled so far, by this scope and all that derive from it."""

    def of_a_value(self) -> "Scope":
        return replace(self, panels=None)

    def with_variables(self, *names: str) -> "Scope":
        return replace(self, variables=names)

    def optional(self, section: Section, key: str) -> Expression | None:
        return section[key] and self.compile(section[key])

    def required(self, section: Section, key: str, default: str = "null") -> Expression:
        """A key without a default is reported as missing by its record."""
        return self.compile(section[key] or Code(default, section.line, section.place.at(key)))

    def compile(self, code: Code) -> Expression:
        """One that does not compile is reported, and `null` stands in while checking goes on."""
        label = f"{code.place.file}:{code.line}: {code.place}"
        try:
            expression = compile_expression(
                code.text, panels=self.panels, variables=self.variables, label=label
            )
        except ExpressionSyntaxError as error:
            code.place.error(code.line, f"{code.place}: {error}")
            return compile_expression("null", panels=self.panels)
        if self.panels is not None:
            self.sites[expression] = code
        return expression
