"""The public functions, which are imported from `markbook`. They read, call the work and summarise it."""
