def within(stored, saved):
    """Whether all that a release stored is still in what is saved today, which may have more fields."""
    if isinstance(stored, dict):
        return all(key == "format" or within(value, saved[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(saved) and all(map(within, stored, saved))
    return stored == saved
