"""The only place that guesses what a table's columns are, and what a rule remembers of them.

A clear guess is returned. An unclear one that would change the result is raised as a `Question`.
"""
