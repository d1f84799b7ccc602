"""The pages of the vehicle paper's studies, and of sweeps."""
