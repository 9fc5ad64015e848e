"""The built-in methods. They use only what a third party may use."""
