"""Cameras: any GenICam device, or a folder of pictures."""
