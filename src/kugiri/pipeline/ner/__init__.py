"""The named entity recognizer, for any set of entity types."""
