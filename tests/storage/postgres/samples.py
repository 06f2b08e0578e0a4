"""A small case for tests that are about the connection."""

from casehub import Principal, worker
from casehub.definition import parse_definition

ACME = Principal("svc", tenant="acme")
NOTE = parse_definition("""
name: note
episodic: {memory: {domain: payments, entityId: .who}}
spec:
  capabilities: [{name: shout, inputProjection: .text, outputProjection: "{loud: .}"}]
  bindings: [{name: shout, when: .text != null and .loud == null, capability: shout}]
  completion: {doneWhen: .loud != null}
""")


@worker("shout")
async def shout(text):
    return text.upper()
