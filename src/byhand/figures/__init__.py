"""Results to pictures. Nothing here fits anything."""
