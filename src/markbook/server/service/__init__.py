"""`markbook serve`: the three verbs over HTTP, for other programs."""
