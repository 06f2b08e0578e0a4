"""`similarity: learned`: a model of one shelf's precedents, whose confidence is a probability.

`fit` runs in another process, and is the only part that needs scikit-learn. What it hands back is
plain arrays.
"""
