from workbench.engine.features.frames import Audio, frame_features  # noqa: F401  # SHIM
