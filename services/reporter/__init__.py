"""The reporter: turns workers' results into a report whose figures trace back to them."""
