# yaml-language-server: $schema=.beget/schemas/beget.json
version: 1

# The release that your clusters run, from 1.33 on. An environment can have its own.
kubernetes: "1.37"

# Settings for every kind's generator, which Starlark reads as `ctx.values`.
values:
  domain: example.com
  ingress:
    className: nginx

# Your own kinds. The built-in ones, such as Project, need no entry.
kinds:
  Website.example.com:
    starlark: kinds/website.star
    schema: kinds/website.schema.json

# The GitOps controller that applies the output, so that checks and risks follow its rules.
# applier: {kind: flux}   # or argo-cd

# Without `environments` there is one, named `default`. Each renders to rendered/<name>.
# environments:
#   nonprod:
#     values: {domain: nonprod.example.com}
#   prod: {}
