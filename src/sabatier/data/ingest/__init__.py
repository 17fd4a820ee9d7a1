"""From the files that a card names to labelled records."""
