"""Segmentation and analysis of files and directories, locally or on a cluster."""
