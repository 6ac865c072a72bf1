"""Adapters for other tools. Each module needs the library that it is named after."""
