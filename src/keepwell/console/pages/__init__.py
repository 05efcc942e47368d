"""The console's routes: one module for each group of pages."""
