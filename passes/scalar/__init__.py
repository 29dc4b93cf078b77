"""The scalar target: every tile op as plain loops."""
