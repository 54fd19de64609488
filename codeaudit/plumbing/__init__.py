"""What any program needs: text, files, patterns, processes and a cache."""
