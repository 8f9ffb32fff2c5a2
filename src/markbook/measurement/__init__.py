"""What the results of a test say about its questions: classical statistics, options and IRT."""
