# The six thresholds of the Dauys v0.2 report, on all eight codebooks.
thresholds:
  - name: Kokoro, top-1 answer
    measures: [ranking/kokoro/all codebooks]
    at_least: 0.75
  - name: Piper, top-1 answer
    measures: [ranking/piper/all codebooks]
    at_least: 0.60
  - name: Minimal pairs, word order
    measures: ["ranking/word order, within the pair/all codebooks"]
    at_least: 0.95
  - name: Minimal pairs, negation
    measures: ["ranking/negation, within the topic/all codebooks"]
    at_least: 0.75
  - name: No question, Kokoro and Piper
    measures: [no question/kokoro/all codebooks, no question/piper/all codebooks]
    at_most: 0.20
  - name: Benefit of the model's own past
    measures: [state/carried/all codebooks]
    clearly_above: 0
