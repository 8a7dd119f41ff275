"""The built-in dialects. Each is imported when its first op is met."""
