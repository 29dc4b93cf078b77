"""Runs IR of any level, and stops at whatever real hardware would get silently wrong."""
