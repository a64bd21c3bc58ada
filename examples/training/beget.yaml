version: 1
values:
  company: example
kinds:
  Project.beget.dev:
    extend: {starlark: kinds/project.star, schema: kinds/project.schema.json}
environments:
  prod: {}
