version: 1
kinds:
  Cache.example.com:
    starlark: cache.star
    schema: cache.schema.json
