"""The model of a form: what a JSON Schema asks of a person. The page and the terminal render it.

All that a person has entered is a flat map from names to texts, called `typed`. `fill` is a plain
function from a schema and that map to a `Form`: a tree of fields, each with its problem, and the
value that they add up to. A renderer only shows the tree and changes the map. Adding a row or
choosing a variant is a change to the map too, so whoever keeps the map has lost nothing.
"""

from casehub.forms.builder import MOST_FIELDS, fill
from casehub.forms.fields import Control, Edit, Field, Form, Group, Option, Typed
from casehub.forms.places import NAME_PREFIX
from casehub.forms.tasks import Section, section_for, sections_of

__all__ = [
    "MOST_FIELDS",
    "NAME_PREFIX",
    "Control",
    "Edit",
    "Field",
    "Form",
    "Group",
    "Option",
    "Section",
    "Typed",
    "fill",
    "section_for",
    "sections_of",
]
