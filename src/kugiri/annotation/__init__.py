"""Domain adaptation by partial annotation: projects, active learning, incremental training and word discovery."""
