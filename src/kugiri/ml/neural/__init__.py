"""The distilled network: its runtime and fine-tuning in NumPy, and its training in PyTorch."""
