"""The entry points that span layers. They import studies and figures lazily, so that a short run starts quickly."""
