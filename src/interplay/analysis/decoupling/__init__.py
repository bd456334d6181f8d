"""Who is shielded from whose disturbance in gradient play, by how much, and how to arrange it."""
