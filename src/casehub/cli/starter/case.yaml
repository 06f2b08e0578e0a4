# Nothing here says in what order things happen. Each binding says when it is needed.
namespace: shop
name: refund
version: "1"

semanticData:
  limit: 200 # Above this, a person decides.

spec:
  strict: true # A start or a signal may bring an order, but never an assessment or an approval.
  input:
    properties:
      order:
        type: object
        required: [id, items]
        properties:
          items: {type: array, items: {type: object, required: [price, returned]}}

  capabilities:
    - name: assess
      inputProjection: "{order}"
      outputProjection: "{assessment: .}"

  bindings:
    - name: assess
      when: .order != null and .assessment == null
      capability: assess
      evidence: .order # If the order changes, it is assessed again.

    - name: approve
      when: .assessment.amount > .semantic.limit and .approval == null
      humanTask:
        title: "Refund #{assessment.amount} for order #{order.id}?"
        candidateGroups: [support]
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{order, assessment}"
        outputMapping: "{approval: .}"
        form:
          REJECTED:
            type: object
            properties: {reason: {type: string}}
            required: [reason]

  goals:
    - name: small
      condition: .assessment != null and .assessment.amount <= .semantic.limit
    - name: approved
      condition: .approval.outcome == "APPROVED"
    - name: rejected
      condition: .approval.outcome == "REJECTED"

  completion:
    success: {anyOf: [small, approved]}
    failure: {anyOf: [rejected]}
