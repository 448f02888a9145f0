"""Runs played again round by round: one as a table to read, or many as a dataset."""
