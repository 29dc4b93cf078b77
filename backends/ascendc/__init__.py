"""Printing `ascend` IR as Ascend C."""
