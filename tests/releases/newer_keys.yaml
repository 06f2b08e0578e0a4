name: loan
summary: Uses every key that the second release added.
label: "Loan of #{amount} to #{customer}"
fields: {amount: .amount, customer: .customer}
episodic:
  memory: {domain: loans, entityId: .customer, distinct: true}
  remember: [{domain: loans, entityId: .customer, key: '"latest"', text: '"Borrowed \(.amount)"'}]
spec:
  strict: true
  input:
    type: object
    required: [amount, customer]
    properties: {amount: {type: number}, customer: {type: string}, advisor: {type: string}}
  signals: [{path: signed, schema: {type: boolean}}]
  capabilities:
    - {name: pay, inputProjection: .amount, outputProjection: "{payout: .}"}
    - {name: remind, inputProjection: .customer, outputProjection: "{reminded: .}"}
    - {name: reverse}
  bindings:
    - name: advice
      needs: []
      when: .amount > 1000 and .advice == null
      wording: the loan is large
      humanTask: {candidateUsersExpression: .advisor, priority: .amount / 1000}
    - name: pay
      needs: signed
      uses: advice
      when: .payout == null
      capability: pay
      evidence: .amount
      once: true
      undo: reverse
      gate: {candidateGroups: [finance], candidateUsersExpression: .advisor, notBy: advice, priority: 5}
    - name: check
      needs: pay
      when: .check == null
      humanTask: {notBy: [advice, pay]}
    - name: remind
      on: {schedule: {every: P2D, from: guard}}
      when: .signed == null
      capability: remind
  goals:
    - {name: paid, kind: success, needs: pay, uses: advice, condition: .check != null, wording: it is checked}
  completion: {success: {allOf: [paid]}, settled: true}
  cbr: {features: {amount: .amount}, solution: .advice.outcome, similarity: learned}
