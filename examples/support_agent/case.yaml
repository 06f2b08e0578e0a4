namespace: acme.support
name: support-agent
version: "1.0.0"
title: An agent answers a customer, and asks before it refunds
label: "Ticket #{ticket.id} of #{ticket.customer}"
fields: {customer: .ticket.customer}

episodic:
  memory:
    domain: support
    entityId: '"customer:" + .ticket.customer'
  remember:
    - when: .reply != null
      domain: support
      entityId: '"customer:" + .ticket.customer'
      text: '"Ticket \(.ticket.id): \(.reply.note)"'

spec:
  strict: true
  input:
    required: [ticket]
    properties:
      ticket:
        type: object
        required: [id, customer, message]
        properties: {customer: {type: string}, message: {type: string}}

  capabilities:
    - name: support
      inputProjection: >-
        {customer: .ticket.customer, message: .ticket.message, earlier: [.episodic.memory[].text]}
      outputProjection: "{reply: .}"

  bindings:
    - {name: support, when: .ticket != null and .reply == null, capability: support}

  completion: {doneWhen: .reply != null}
