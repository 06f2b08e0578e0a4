# The deliveries about one pull request. Each is a signal, so it is on disk before it is answered,
# and erasure and pruning reach it. A binding has one live item, so they are acted on in turn.
dsl: "0.1"
namespace: casehub.review
name: github-deliveries
version: "1.1.0"
title: GitHub's deliveries about a pull request
subjects:
  - '[.contributor | strings | "contributor:" + .]'
  - '["pull-request:\(.repo, .repoId | values)#\(.number)"]'
  - '[.deliveries[].review.by | strings | "reviewer:" + .]'
spec:
  signals:
    - {path: deliveries}
  capabilities:
    - name: follow-pull-request
      inputProjection: "{repo, number, contributor, deliveries}"
      outputProjection: "{followed: .}"
  bindings:
    - name: follow
      when: .followed.deliveries != (.deliveries | length)
      capability: follow-pull-request
  completion:
    doneWhen: .followed.closed and .followed.deliveries == (.deliveries | length)
