"""What is kept of findings: results, and the folders of campaigns."""
