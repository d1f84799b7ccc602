"""What a sound resembles, and which times and bands made a model say so."""
