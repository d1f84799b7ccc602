"""The library panel: the project's recordings and regions."""
