"""What a checked definition shows without running: its flow, its picture, its warnings."""
