# What the starter knows, in English, Hindi and Telugu.
include: [starter-en.yaml, starter-more.yaml, starter-talk.yaml, starter-hi.yaml, starter-te.yaml]
