"""Revision histories: readers for MediaWiki exports, git and JSON Lines, and sentence labeling from edits."""
