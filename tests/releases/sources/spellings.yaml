# Aliases, short forms, YAML's own features, and the keys that every_key.yaml lacks.
name: spellings
version: 2.50
title: ~
semanticData: {hex: 0x1F, octal: 0o17, big: 18446744073709551617, float: 1e3, word: yes, none: null, $type: Goal}
layers: [notes, {name: more}]
subjects: .customer
spec:
  signals: [paid, notes.first]
  limits: {maxFirings: "7"}
  capabilities:
    - {name: read, inputSchema: {id: .id}, outputSchema: "{read: .}", routing: {newcomers: "false"}}
  bindings:
    - &first
      name: first
      capability: read
      when: true
      after: PT0S
      conflictResolverStrategy: first_writer_wins
    - {<<: *first, name: second, after: "p1wt0,5s", conflictResolverStrategy: DEEP_MERGE}
    - {name: quartz, capability: read, on: {schedule: {cron: "30 0 9 ? * MON"}}}
    - name: ask
      humanTask:
        title: "#{a.b-c} or #{.d | length}"
        outcomes: [YES, NO, YES]
        form: {type: object, properties: {n: {type: integer}}}
        expiresInExpression: .due
        scopeExpression: .region
    - name: gated
      capability: read
      gate:
        title: May it run?
        candidateUsers: ana
        excludeUsers: .author
        escalateTo: [leads]
        outcomes: APPROVED
        form: {REJECTED: {required: [reason]}}
        inputMapping: "{id}"
        expiresIn: PT4H
        scope: eu
        types: check
    - {name: detached, subCase: {name: other, waitForCompletion: false}}
    - {name: kept, subCase: {name: other, groupId: g, onThresholdReached: keep}}
  milestones: [{name: read, completionCriteria: .read != null}]
  goals: [{name: late, condition: .late}]
  completion: {doneWhen: .read != null, failure: {anyOf: late}}
