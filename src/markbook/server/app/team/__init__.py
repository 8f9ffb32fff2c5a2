"""The app for a team. Markers are served by an app of their own, so every other route is the lead's alone."""
