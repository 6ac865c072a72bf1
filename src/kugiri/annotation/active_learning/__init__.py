"""Active learning: selecting the queries whose answers should correct the most errors."""
