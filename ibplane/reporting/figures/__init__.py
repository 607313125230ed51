"""Charts, and their drawing by matplotlib."""
