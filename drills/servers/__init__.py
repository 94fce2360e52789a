"""Real servers for tests and drills, each on a free loopback port with a fresh folder."""
