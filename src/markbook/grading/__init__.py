"""Private. The default grader, its guards and review policy, and the trained graders."""
