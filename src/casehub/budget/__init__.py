"""Bounds on the work that data can cause, counted in steps so that no clock decides."""
