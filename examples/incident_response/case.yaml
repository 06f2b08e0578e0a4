namespace: acme.operations
name: incident-response
version: "1.0.0"
title: From an alert to a healthy service
label: "Incident on #{alert.service} at #{alert.at}"
fields: {service: .alert.service, severity: .triage.severity}

semanticData:
  majorErrorRate: 0.05

spec:
  strict: true
  input:
    required: [alert]
    properties:
      alert:
        type: object
        required: [service, at, requests, errors]
        properties: {service: {type: string}, at: {type: string}, requests: {type: integer}, errors: {type: integer}}
      deploys:
        type: array
        items:
          title: Deploy
          required: [id, service, at]
          properties: {id: {type: string}, service: {type: string}, at: {type: string}}
      monitor: {type: object, properties: {healthy: {type: boolean}}}

  signals:
    - {path: monitor.healthy, when: .monitor.healthy != true}

  capabilities:
    - name: triage
      inputProjection: "{alert, deploys, major_rate: .semantic.majorErrorRate}"
      outputProjection: "{triage: .}"
    - name: notify
      inputProjection: "{}"
      outputProjection: "{notified: .}"
    - name: roll-back
      inputProjection: "{service: .alert.service, deploy: .triage.suspect}"
      outputProjection: "{rollback: .}"

  bindings:
    - {name: triage, when: .alert != null and .triage == null, capability: triage}

    # Past its deadline the task stays open, and the leads may answer it too.
    - name: acknowledge
      when: .triage != null and .acknowledgement == null
      humanTask:
        title: "A #{triage.severity} incident on #{alert.service}"
        candidateGroups: [on-call]
        escalateTo: [incident-leads]
        expiresInExpression: if .triage.severity == "major" then "PT15M" else "PT4H" end
        outcomes: [ACKNOWLEDGED]
        inputMapping: "{alert, triage}"
        outputMapping: "{acknowledgement: .}"

    - name: page-leads
      when: .system.workItemEscalated.acknowledge != null and .acknowledgement == null
      capability: notify
      inputProjectionOverride: '{to: "incident-leads", text: "Nobody has taken \(.alert.service)."}'

    # The worker is not called until a person approves, and it is never called for a second item.
    - name: roll-back
      when: .acknowledgement != null and .triage.suspect != null and .rollback == null and .monitor.healthy != true
      capability: roll-back
      once: true
      gate:
        title: "Roll back #{triage.suspect} on #{alert.service}?"
        candidateGroups: [on-call, incident-leads]

    - name: mend-by-hand
      when: >-
        .acknowledgement != null and .repair == null and .monitor.healthy != true
        and (.triage.suspect == null or .system.actionGateRejected["roll-back"] != null)
      humanTask:
        title: "Mend #{alert.service} by hand"
        candidateGroups: [on-call]
        outcomes: [DONE]
        form:
          type: object
          properties: {action: {type: string, description: what you did}}
          required: [action]
        outputMapping: "{repair: .}"

    - name: status-update
      on: {schedule: {every: PT30M}}
      when: .triage.severity == "major" and .monitor.healthy != true
      capability: notify
      inputProjectionOverride: '{to: "status-page", text: "\(.alert.service) is still degraded."}'

    - name: page-director
      when: .system.milestoneOverdue.recovered != null and .monitor.healthy != true
      capability: notify
      inputProjectionOverride: '{to: "director", text: "\(.alert.service) has been down for two hours."}'

  milestones:
    - name: recovered
      entryCriteria: .triage.severity == "major"
      condition: .monitor.healthy == true
      slaDuration: PT2H

  goals:
    - {name: resolved, condition: .acknowledgement != null and .monitor.healthy == true}

  completion:
    success: {allOf: [resolved]}
