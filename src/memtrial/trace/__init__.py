"""The calls behind each answer: how they are recorded, stored and shown."""
