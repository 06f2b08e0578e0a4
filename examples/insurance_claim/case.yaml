namespace: acme.insurance
name: insurance-claim
version: "1.0.0"
title: From a claim's documents to its payout
label: "Claim #{claim.id} of #{claim.customer}"
fields: {customer: .claim.customer, cause: .claim.cause}

subjects: ['"customer:" + .claim.customer']

semanticData:
  voteAbove: 5000

spec:
  strict: true
  input:
    required: [claim]
    properties:
      claim:
        type: object
        required: [id, customer]
        properties: {customer: {type: string}, cause: {type: string}, excess: {type: number}}
      documents:
        type: array
        items:
          title: Document
          required: [name, text]
          properties: {name: {type: string}, text: {type: string}}

  capabilities:
    - name: extract
      outputProjection: "{extracted: {($key): .}}"
    - name: total
      inputProjection: "{extracted, excess: (.claim.excess // 0)}"
      outputProjection: "{estimate: .}"
    - name: remind
      inputProjection: "{claim: .claim.id}"
      outputProjection: "{reminder: .}"
    - name: pay
      inputProjection: "{customer: .claim.customer, amount: .assessment.amount}"
      outputProjection: "{payout: .}"

  bindings:
    # One item for each document. A new or changed one is extracted alone.
    - name: extract
      forEach: .documents
      itemKey: .name
      capability: extract
      evidence: $item.text

    - name: total
      when: .estimate == null and .documents != null and (.extracted | length) == (.documents | length)
      capability: total
      evidence: .documents

    - name: adjuster
      when: .estimate != null and .assessment == null
      humanTask:
        title: "Assess claim #{claim.id}, estimated at #{estimate.amount}"
        candidateGroups: [adjusters]
        outcomes: [ACCEPTED, DENIED]
        inputMapping: "{claim, estimate}"
        outputMapping: "{assessment: .}"
        form:
          ACCEPTED:
            type: object
            properties:
              amount: {type: number, exclusiveMinimum: 0, description: what to pay}
              note: {type: string}
            required: [amount]
          DENIED:
            type: object
            properties: {reason: {type: string, minLength: 1}}
            required: [reason]

    - name: remind
      when: .estimate != null and .assessment == null
      after: P3D
      capability: remind

    # Three seats. Once two votes agree the guard is false, and the third task is withdrawn.
    - name: vote
      when: >-
        .assessment.outcome == "ACCEPTED" and .assessment.amount > .semantic.voteAbove
        and ([.votes[]?.outcome] | group_by(.) | all(length < 2))
      forEach: '["first", "second", "third"]'
      itemKey: .
      evidence: .assessment
      humanTask:
        title: "Pay #{assessment.amount} on claim #{claim.id}?"
        candidateGroups: [adjusters]
        notBy: [adjuster, vote] # Not the adjuster, and nobody twice.
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{claim, estimate, assessment}"
        outputMapping: "{votes: {($key): .}}"

    # If the amount changes once this has begun, the case faults rather than pay again.
    - name: pay
      when: >-
        .assessment.outcome == "ACCEPTED" and .payout == null
        and (.assessment.amount <= .semantic.voteAbove
             or ([.votes[]? | select(.outcome == "APPROVED")] | length) >= 2)
      capability: pay
      once: true
      evidence: .assessment.amount

  goals:
    - {name: paid, condition: .payout != null}
    - {name: denied, condition: .assessment.outcome == "DENIED"}
    - {name: voted-down, condition: '([.votes[]? | select(.outcome == "REJECTED")] | length) >= 2'}

  completion:
    success: {allOf: [paid]}
    failure: {anyOf: [denied, voted-down]}
