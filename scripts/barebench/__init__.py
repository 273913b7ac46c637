"""Host side of barebench: boots the image, collects its log and shows the results."""
