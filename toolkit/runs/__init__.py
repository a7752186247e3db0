"""Planning a run, carrying it out through the cache, and the record that it leaves."""
