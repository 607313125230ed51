"""A network's layers through the plane."""
