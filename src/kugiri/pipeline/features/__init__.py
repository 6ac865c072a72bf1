"""Token features that the linear components share."""
