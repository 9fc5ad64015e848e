"""The plugin host: hooks, the specs that they return, and the registry."""
