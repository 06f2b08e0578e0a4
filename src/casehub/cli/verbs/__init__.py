"""The verbs: their arguments and their help.

All of this is loaded for `casehub --help`, so a verb imports the engine only once it runs.
"""
