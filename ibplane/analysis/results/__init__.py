"""What an analysis found, what follows from it, and its file."""
