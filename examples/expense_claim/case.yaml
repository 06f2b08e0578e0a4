dsl: "0.1"
namespace: examples
name: expense-claim
version: "1.0.0"
summary: Rules check a claim, a model briefs the manager on what they flag, and the manager decides.
label: "Expenses of #{claim.employee}"
fields: {employee: .claim.employee, total: "[.claim.expenses[].amount] | add"}
semanticData:
  receiptsAbove: 25
  allowances:
    - {category: meal, limit: 60}
    - {category: hotel, limit: 180}
    - {category: travel, limit: 400}
spec:
  strict: true
  input:
    required: [claim]
    properties:
      claim:
        type: object
        required: [employee, expenses]
        properties:
          employee: {type: string}
          note: {type: string}
          expenses:
            type: array
            items:
              title: Expense
              required: [item, category, amount]
              properties:
                item: {type: string}
                category: {type: string}
                amount: {type: number}
                receipt: {type: boolean}
  capabilities:
    - name: check-policy
      # The rules read the panels. Naming what they read here tells a replay when to ask again.
      inputProjection: "{claim, policy: .semantic}"
      outputProjection: "{breaches: .conclusions.Breach, rulesFired: .fired}"
    - name: brief
      inputProjection: "{claim, breaches}"
      outputProjection: "{briefing: .}"
  bindings:
    - name: check-policy
      when: .claim != null and .breaches == null
      capability: check-policy
      evidence: .claim
    - name: brief
      when: (.breaches | length) > 0 and .briefing == null
      capability: brief
      evidence: .claim
    - name: manager
      when: .briefing != null and .decision == null
      humanTask:
        title: "Decide the claim of #{claim.employee}"
        candidateGroups: [managers]
        excludeUsers: "[.claim.employee]"
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{claim, breaches, briefing}"
        outputMapping: "{decision: .}"
      evidence: .claim
  goals:
    - {name: payable, kind: success, condition: '.breaches == [] or .decision.outcome == "APPROVED"'}
    - {name: refused, kind: failure, condition: '.decision.outcome == "REJECTED"'}
  completion: {success: {allOf: [payable]}, failure: {anyOf: [refused]}}
