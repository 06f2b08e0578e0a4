"""Past cases under another definition. It decides as the engine does, and writes nothing.

`past` reads from a log what came from outside. `rerun` gives that to the rules again, at the
times that `agenda` keeps. `replayer` does so for many cases, and compares the two runs of each.
"""
