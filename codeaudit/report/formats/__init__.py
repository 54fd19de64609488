"""Each module here is a format of the same name, and has `write(report, stream)`."""
