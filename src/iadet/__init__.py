"""Label images for object detection while a detector learns behind you."""
