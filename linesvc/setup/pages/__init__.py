"""One module a page. Each adds its routes to the app, and leaves the work to its job."""
