namespace: acme.engineering
name: pull-request-router
version: "1.0.0"
title: Route a pull request by its size, author and title
label: "Pull request #{number}: #{pull_request.title}"
fields: {number: .number, author: .pull_request.user.login}

semanticData:
  largeFrom: 500 # Changed lines.

spec:
  # GitHub's event has many more keys. A start may bring them; a signal may change only this one.
  strict: true
  input:
    required: [pull_request]
    properties:
      pull_request: {type: object}

  capabilities:
    - name: classify
      inputProjection: >-
        .pull_request | {title, additions, deletions, author_association, author_type: .user.type}
      outputProjection: "{traits: .}"
    - name: assign
      inputProjection: "{}"
      outputProjection: "{route: .}"

  bindings:
    - name: classify
      when: .pull_request != null and .traits == null
      capability: classify
      evidence: .pull_request | [.head.sha, .title]

    # The three guards below exclude each other, and leave no gap.
    - name: security
      when: .traits.sensitive and .route == null
      capability: assign
      inputProjectionOverride: '{team: "security", traits}'
      evidence: .traits

    - name: maintainers
      when: >-
        .traits.sensitive == false and .route == null
        and (.traits.lines >= .semantic.largeFrom or .traits.author == "outsider")
      capability: assign
      inputProjectionOverride: '{team: "maintainers", traits}'
      evidence: .traits

    - name: peers
      when: >-
        .traits.sensitive == false and .route == null
        and .traits.lines < .semantic.largeFrom and .traits.author != "outsider"
      capability: assign
      inputProjectionOverride: '{team: "peers", traits}'
      evidence: .traits

  completion:
    doneWhen: .route != null
