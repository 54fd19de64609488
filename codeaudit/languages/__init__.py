"""What is known about each language, and how its source is cut into code groups."""
