"""The pipeline components, the protocol that they implement, and the code that loads and runs them."""
