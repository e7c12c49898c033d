"""What training takes: vector and asyncio environments, a curriculum, and data sets."""
