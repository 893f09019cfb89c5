"""Shared inventories: importing, exporting and going back. Edits and history themselves are SQL."""
