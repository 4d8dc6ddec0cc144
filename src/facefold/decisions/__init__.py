"""What the user decides. The commands and the review page call the same actions."""
