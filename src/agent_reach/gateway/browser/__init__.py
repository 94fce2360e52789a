"""Web pages as tools, through Playwright and the system's Chromium."""
