"""The parts of the HTML report: its data, its template, its styles and its scripts."""
