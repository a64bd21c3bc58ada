version: 1
values: {domain: apps.example.com, accountId: "012345678901", isGuarded: true}
kinds:
  Tenant.bench.example.com:
    starlark: running.star
    schema: tenant.schema.json
    scope: Cluster
