# Words that the first release ignored.
name: notes
labels: [billing]
attachment: contract.pdf
spec:
  input: see the wiki
  strict: true
  capabilities: [{name: file, outputProjection: "{filed: .}"}]
  bindings:
    - {name: sign, when: .sign == null, humanTask: {outcomes: [APPROVED]}}
    - {name: file, when: .sign != null and .filed == null, capability: file, undo: by hand}
  completion: {doneWhen: .filed != null}
