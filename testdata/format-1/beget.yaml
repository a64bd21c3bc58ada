# rendered/ is output format 1, for every later release to open. Never render it again.
version: 1
checks: {no-schema: "off"}
values: {logic: new}
kinds:
  Task.example.com: {starlark: task.star, freeze: [Task/frozen]}
