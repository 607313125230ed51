"""Reading the activity of a PyTorch model. Nothing else needs torch, and it is imported only when called."""
