"""Item response theory by marginal maximum likelihood."""
