# What the starter knows.
include: [children.yaml, starter-more.yaml, starter-talk.yaml, starter-hi.yaml, starter-te.yaml]
