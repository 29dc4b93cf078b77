"""The one way down: a module through a target's passes, to an output or a function that runs."""
