"""What the review app and the service share: a socket, a guard against other sites, and the server's settings."""
