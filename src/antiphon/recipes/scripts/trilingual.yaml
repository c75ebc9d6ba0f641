# The starter's questions and more, in English, Hindi and Telugu.
include:
  [starter.yaml, trilingual-more.yaml, trilingual-talk.yaml, trilingual-hi.yaml, trilingual-te.yaml]
