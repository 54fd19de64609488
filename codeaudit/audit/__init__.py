"""Audit whole trees: one repository, or many."""
