"""What a node of a DAG can become."""
