"""Mark schemes: reading them, finding their phrases in answers, and adding up their criteria. No network is used."""
