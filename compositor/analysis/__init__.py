"""What a photo shows: its camera, surfaces, objects and light. Each result is worked out once, and stored."""
