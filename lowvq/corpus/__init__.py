"""Takes from folders and manifests."""
