def expand(parent, ctx):
    name = parent["metadata"]["name"]
    data = dict(parent["spec"], **(ctx.values if name == "frozen" else {}))
    return [{"apiVersion": "example.com/v1", "kind": "Result", "metadata": {"name": name}, "spec": data}]
