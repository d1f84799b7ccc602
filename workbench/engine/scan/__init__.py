"""The events in a long recording, and sounds that are like them."""
