"""From notebooks to a book: run the chapters, set their pages, and put the result in place."""
