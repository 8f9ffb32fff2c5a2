"""Private. Self-contained HTML reports and their plots."""
