"""The graph-based dependency parser, which refines a labeled tree in coarse-to-fine stages."""
