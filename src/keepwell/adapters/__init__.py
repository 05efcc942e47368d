"""One module for each agent framework. Each is built on the public handles alone."""
