namespace: acme.risk
name: fraud-check
version: "1.0.0"
title: Decide on a card payment
label: "Payment #{payment.id} of #{payment.customer}"
fields: {amount: .payment.amount, customer: .payment.customer, country: .payment.cardCountry}

semanticData:
  amountThreshold: 1000
  usesPerHour: 3
  reviewFrom: 0.5
  rejectFrom: 0.8

episodic:
  memory:
    domain: payments
    entityId: '"customer:" + .payment.customer'
  remember:
    - when: .episodic.goals | index("rejected") != null
      domain: payments
      entityId: '"customer:" + .payment.customer'
      text: '"Payment \(.payment.id) was rejected: \(.decision.reasons | join("; "))."'
      attributes: {payment: .payment.id, at: .payment.at}

spec:
  # Nothing from outside can stand in for a check or for the analyst.
  strict: true
  input:
    required: [payment]
    properties:
      payment:
        type: object
        required: [id, customer, at, amount]
        properties:
          customer: {type: string}
          at: {type: string, description: "In UTC, as in 2026-03-02T16:00:00Z."}
          amount: {type: number}
          cardCountry: {type: string}
          ipCountry: {type: string}
          earlierUses: {type: array, items: {type: string}}

  capabilities:
    - name: velocity
      inputProjection: "{at: .payment.at, earlier: .payment.earlierUses, allowed: .semantic.usesPerHour}"
      outputProjection: "{velocity: .}"
    - name: amount
      inputProjection: "{amount: .payment.amount, threshold: .semantic.amountThreshold}"
      outputProjection: "{amount: .}"
    - name: history
      inputProjection: "{at: .payment.at, rejections: [.episodic.memory[].attributes]}"
      outputProjection: "{history: .}"
    - name: country
      inputProjection: "{card: .payment.cardCountry, used: .payment.ipCountry}"
      outputProjection: "{country: .}"
    - name: decide
      inputProjection: >-
        {findings: [.velocity, .amount, .history, .country | values],
         review_from: .semantic.reviewFrom, reject_from: .semantic.rejectFrom}
      outputProjection: "{decision: .}"

  bindings:
    # These two are always needed, and run side by side.
    - {name: velocity, when: .payment != null and .velocity == null, capability: velocity, evidence: .payment}
    - {name: amount, when: .payment != null and .amount == null, capability: amount, evidence: .payment}

    # Only for a customer who was rejected before this payment was made.
    - name: history
      when: .history == null and (.episodic.memory | map(.attributes.at) | min // "never") < .payment.at
      capability: history
      evidence: .payment

    # Only when something has already looked odd.
    - name: country
      when: .country == null and ([.velocity.risk, .amount.risk, .history.risk] | max) > 0
      capability: country
      evidence: .payment

    - name: decide
      when: >-
        .decision == null and .velocity != null and .amount != null
        and (.history != null or (.episodic.memory | map(.attributes.at) | min // "never") >= .payment.at)
        and (.country != null or ([.velocity.risk, .amount.risk, .history.risk] | max) == 0)
      capability: decide
      evidence: .payment

    - name: analyst
      when: .decision.outcome == "REVIEW" and .review == null
      humanTask:
        title: "Check payment #{payment.id} of #{payment.amount}"
        candidateGroups: [analysts]
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{payment, decision}"
        outputMapping: "{review: .}"
        form:
          type: object
          properties: {note: {type: string}}

  goals:
    - {name: approved, condition: '(.review // .decision).outcome == "APPROVED"'}
    - {name: rejected, condition: '(.review // .decision).outcome == "REJECTED"'}

  # A rejection is a check that has done its job, so the case completes either way.
  completion:
    success: {anyOf: [approved, rejected]}
