"""What training makes small. Each loss gives its gradient over the scores."""
