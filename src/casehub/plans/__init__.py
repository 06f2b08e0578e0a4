"""Cases written in Python. A `CasePlan` compiles to an ordinary definition, and its workers."""
