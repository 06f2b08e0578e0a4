# The review of one change. `casehub review --print-definition` prints it, to be copied and changed.
#
# A case starts with `pr` (which change, and whose) and `memory` (what is known of its contributor
# and modules). A worker for a capability named `…-review` is handed the change itself.
dsl: "0.1"
namespace: casehub.review
name: pr-review
version: "1.1.0"
title: Pull-request review
semanticData:
  humanApprovalAbove: 500
  # Where reviews beyond the three below put their results, such as `licenceReview`.
  extraReviews: []
subjects:
  - '"contributor:" + .pr.contributor'
  - '"pull-request:\(.pr.repo)#\(.pr.number)"'
spec:
  signals:
    - {path: pr, when: .pr.open}

  capabilities:
    - {name: diff-analysis, inputProjection: "{pr}", outputProjection: "{analysis: .}"}
    - {name: security-review, inputProjection: "{pr}", outputProjection: "{securityReview: .}"}
    - {name: style-review, inputProjection: "{pr}", outputProjection: "{styleReview: .}"}
    - {name: test-review, inputProjection: "{pr}", outputProjection: "{testReview: .}"}
    - name: commit-status
      inputProjection: "{repo: .pr.repo, headSha: .pr.headSha, goals: .episodic.goals}"
      outputProjection: "{commitStatus: .}"

  bindings:
    - name: analyse
      when: .analysis == null
      capability: diff-analysis
      evidence: .pr.headSha

    - name: security
      when: any(.episodic.goals[]; . == "security-wanted") and .securityReview == null
      capability: security-review
      evidence: .pr.headSha
      outcomePolicy: {onDecline: REROUTE, onFailure: REROUTE}

    - name: style
      when: .analysis.hasCode and .styleReview == null
      capability: style-review
      evidence: .pr.headSha
      outcomePolicy: {onDecline: REROUTE, onFailure: REROUTE}

    - name: tests
      when: .analysis.hasCode and .testReview == null
      capability: test-review
      evidence: .pr.headSha
      outcomePolicy: {onDecline: REROUTE, onFailure: REROUTE}

    - name: human-approval
      when: >-
        any(.episodic.goals[]; . == "person-wanted") and (.pr.draft | not)
        and all(.episodic.goals[]; . != "rejected") and .humanApproval == null
      humanTask:
        title: "Review #{pr.repo} #{pr.number}"
        candidateGroups: [reviewers]
        excludeUsers: "[.pr.contributor]"
        outcomes: [APPROVED, REJECTED]
        inputMapping: "{pr}"
        outputMapping: "{humanApproval: .}"
      evidence: .pr.headSha

    # It fires again whenever the goals change.
    - name: report
      when: .pr.open
      capability: commit-status

  # Goals are checked in this order, so each may lean on those before it.
  goals:
    - name: security-wanted
      description: The content or the history calls for a security review.
      kind: success
      condition: .analysis != null and (.analysis.sensitive or .memory.risk)

    - name: reviewed
      description: Every review that was called for has ended, with a result or with nobody left.
      kind: success
      condition: >-
        .analysis != null
        and (.securityReview != null or all(.episodic.goals[]; . != "security-wanted"))
        and ((.analysis.hasCode | not) or (.styleReview != null and .testReview != null))
        and all(.[.semantic.extraReviews[]]; . != null)

    - name: person-wanted
      description: >-
        The change is large, or some of it went unjudged. A review that every worker declined does
        not apply, unless it is the security review. What was merged waits for nobody.
      kind: success
      condition: >-
        any(.episodic.goals[]; . == "reviewed") and (.pr.merged | not)
        and (.analysis.linesChanged > .semantic.humanApprovalAbove
             or .analysis.unreadFiles > 0
             or .securityReview.status == "REROUTES_EXHAUSTED"
             or (any(.styleReview, .testReview, .[.semantic.extraReviews[]];
                     .status == "REROUTES_EXHAUSTED")
                 and any(.episodic.workers[]; .lastOutcome == "FAILED")))

    - name: rejected
      kind: failure
      condition: >-
        any(.episodic.goals[]; . == "reviewed")
        and any(.securityReview, .styleReview, .testReview, .[.semantic.extraReviews[]],
                .humanApproval; .outcome == "REJECTED")

    - name: approved
      kind: success
      condition: >-
        any(.episodic.goals[]; . == "reviewed") and all(.episodic.goals[]; . != "rejected")
        and (.humanApproval.outcome == "APPROVED" or all(.episodic.goals[]; . != "person-wanted"))

    - name: closed
      description: While a pull request is open, its next commit may change the verdict.
      kind: success
      condition: .pr.open | not

  completion:
    success: {allOf: [approved, closed]}
    failure: {allOf: [rejected, closed]}

  cbr:
    features: {repo: .pr.repo, modules: .pr.modules, linesChanged: .pr.linesChanged}
    weights: {modules: 2}
    topK: 5
    minSimilarity: 0.6
    solution: 'if any(.episodic.goals[]; . == "rejected") then "REJECTED" else "APPROVED" end'
