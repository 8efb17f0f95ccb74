"""A package, so that its Chromium closes when its tests end."""
