"""From notebooks to a book."""
