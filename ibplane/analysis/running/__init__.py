"""A study as tasks, and the workers that run them."""
