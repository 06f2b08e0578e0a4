"""What a file may say: YAML to nodes, and nodes to sections by the table of keys."""
