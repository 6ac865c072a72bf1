"""The distilled `entities` and `trees` components, which share one encoder and need no PyTorch."""
