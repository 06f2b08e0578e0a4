# Each record with as little as it needs.
name: defaults
episodic:
  memory: {domain: d, entityId: .id}
  remember: [{domain: d, entityId: .id, text: .text}]
spec:
  capabilities: [{name: plain}, {name: routed, routing: {}}]
  bindings:
    - {name: work, capability: plain}
    - {name: gated, capability: routed, gate: {}}
    - {name: ask, humanTask: {}}
    - {name: child, subCase: {name: other}}
    - {name: work-each, forEach: .list, capability: plain}
    - {name: ask-each, forEach: .list, humanTask: {}}
    - {name: child-each, forEach: .list, subCase: {name: other, requiredCount: 1}}
    - {name: grouped, subCase: {name: other, groupId: g}}
    - {name: nightly, capability: plain, on: {schedule: {cron: 0 0 * * *}}}
  milestones: [{name: half, condition: .half}]
  goals: [{name: good, condition: .good}, {name: bad, condition: .bad}]
  completion: {failure: {allOf: bad}}
  cbr: {problem: .text}
