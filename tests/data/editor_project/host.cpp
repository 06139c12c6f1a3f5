int tile_size() { return TILE; }
