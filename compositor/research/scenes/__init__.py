"""What the scene network learns from: real and rendered pictures, each with whatever is known about it."""
