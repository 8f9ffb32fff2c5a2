"""The review app and the HTTP service. They parse requests and render results, and no more."""
