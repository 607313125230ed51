"""Reading a code, however it is spelled."""
