# What the starter knows.
include: [children.yaml, starter-more.yaml, starter-hi.yaml, starter-te.yaml]
