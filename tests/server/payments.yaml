namespace: acme.risk
name: fraud-check
version: "1.0.0"
title: Fraud check
label: "Payment #{payment.id} of #{payment.customer}"
fields: {amount: .payment.amount, country: .payment.country}
semanticData: {threshold: 0.8}
subjects: ['"customer:" + .payment.customer']
episodic:
  memory: {domain: payments, entityId: '"customer:" + .payment.customer'}
spec:
  cbr:
    features: {amount: .payment.amount, country: .payment.country}
    solution: .review.outcome
  capabilities:
    - {name: score, inputProjection: .payment, outputProjection: "{risk: .}"}
    - {name: screen, inputProjection: .payment, outputProjection: "{sanctions: .}"}
    - {name: pay, inputProjection: .payment, outputProjection: "{receipt: .}"}
  bindings:
    - name: score
      when: .payment.amount != null and .risk == null
      capability: score
      evidence: .payment.amount
    - name: screen
      when: .payment.amount != null and .sanctions == null
      capability: screen
    - name: analyst
      when: .risk.score >= .semantic.threshold and .sanctions.listed == false and .review == null
      humanTask:
        title: "Check payment #{payment.id}"
        candidateGroups: [analysts]
        outcomes: [APPROVED, REJECTED]
        expiresIn: PT4H
        inputMapping: "{payment, risk}"
        outputMapping: "{review: .}"
        form:
          type: object
          properties:
            note: {type: string, maxLength: 200}
    - name: pay
      when: .review.outcome == "APPROVED" and .receipt == null
      capability: pay
  goals:
    - {name: paid, kind: success, condition: .receipt != null}
    - {name: refused, kind: failure, condition: '.review.outcome == "REJECTED"'}
  completion: {success: {allOf: [paid]}, failure: {anyOf: [refused]}}
