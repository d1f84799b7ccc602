"""Finding the events in the recording that Inspect shows, and reviewing them."""
