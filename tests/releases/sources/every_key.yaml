dsl: "0.1"
namespace: acme.claims
name: claim
version: 1.10
title: Réclamation
summary: Uses every key of the format, and has nothing to warn about.
semanticData: {limit: 5000, countries: [NO, SE], since: 2024-01-31, cutoff: 48:00}
panels: [{name: extracted, description: What the documents say.}]
subjects: ['"customer:" + .claim.customer']
episodic:
  memory: {domain: claims, entityId: '"customer:" + .claim.customer', recent: 3, question: .claim.note}
  remember:
    - on: pay
      when: .payout != null
      domain: claims
      entityId: '"customer:" + .claim.customer'
      text: '"Paid \(.claim.amount)"'
      attributes: {outcome: .decision.outcome}
spec:
  limits: {maxFirings: 20}
  signals: [{path: bank.confirmed, when: .payout != null}]
  capabilities:
    - name: extract
      description: Reads one document.
      outputProjection: "{documents: {($key): .}}"
      outputPanel: extracted
      routing: {strategy: trust, threshold: 0.4, minObservations: 3, blend: 0.5, newcomers: false}
    - {name: pay, inputProjection: "{claim}", outputProjection: "{payout: .}"}
    - {name: remind, inputProjection: .claim.customer, outputProjection: "{reminded: .}"}
  bindings:
    - name: extract
      capability: extract
      forEach: .claim.documents
      itemKey: .id
      evidence: $item.sha
      outcomePolicy: {onDecline: REROUTE, onFailure: FAULT, maxRerouteAttempts: 2}
    - name: adjust
      description: A person decides.
      on: {contextChange: {filter: .extracted.documents != null, listenPanel: extracted}}
      when: .decision == null
      contextWrite: {stage: adjusting}
      conflictResolverStrategy: FAIL
      outcomePolicy: {onExpired: FAULT}
      humanTask:
        title: "Adjust claim #{claim.id}"
        candidateGroups: &staff [adjusters]
        candidateUsers: [ana]
        excludeUsers: "[.claim.customer]"
        escalateTo: leads
        outcomes: [APPROVED, REJECTED]
        form:
          APPROVED:
            type: object
            required: [amount]
            properties: {amount: {$ref: "#/$defs/money"}}
            $defs: {money: {type: number, minimum: 0}}
        inputMapping: "{claim}"
        outputMapping: "{decision: .}"
        expiresIn: P3D
        scope: claims/eu
        types: [adjustment]
    - name: vote
      when: .decision.outcome == "APPROVED" and .claim.amount > .semantic.limit and .votes == null
      forEach: '["a", "b", "c"]'
      subCase:
        namespace: acme.claims
        name: vote
        version: 2.0
        waitForCompletion: true
        inputMapping: "{claim, seat: $item}"
        outputMapping: "{votes: {($key): .vote}}"
        maxRecursionDepth: 2
        groupId: board
        totalInGroup: 3
        requiredCount: 2
        onThresholdReached: CANCEL
    - name: pay
      when: .decision.outcome == "APPROVED" and .payout == null
      capability: pay
      once: true
      after: PT1H
      gate:
        when: .claim.amount > .semantic.limit
        candidateGroups: *staff
        expiresInExpression: .claim.deadline
        scopeExpression: .claim.region
    - name: remind
      on: {schedule: {cron: 0 9 * * MON-FRI, timezone: Europe/Oslo}}
      when: .decision == null
      capability: remind
    - name: chase
      on: {schedule: {every: P1D}}
      when: .payout != null and .bank.confirmed != true
      capability: remind
      inputProjectionOverride: "{payout}"
  milestones:
    - {name: decided, description: Someone answered., entryCriteria: .claim != null, condition: .decision != null, slaDuration: P5D}
  goals:
    - {name: paid, description: The bank has the money., kind: success, condition: .bank.confirmed}
    - {name: refused, kind: failure, condition: .decision.outcome == "REJECTED"}
    - {name: unreadable, condition: .extracted.documents.status == "REROUTES_EXHAUSTED"}
  completion: {success: {allOf: [paid]}, failure: {anyOf: [refused, unreadable]}}
  cbr:
    features: {amount: .claim.amount, region: .claim.region}
    weights: {amount: 2}
    topK: 3
    minSimilarity: 0.3
    vectorWeight: 0.2
    problem: .claim.note
    solution: .decision.outcome
    domain: claims
    caseType: claims
    timing: case-lifetime
