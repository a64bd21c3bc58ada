def extend(parent, children, ctx):
    children.append({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": "same-namespace-only", "namespace": parent["metadata"]["name"]},
        "spec": {"podSelector": {}, "ingress": [{"from": [{"podSelector": {}}]}]},
    })
    labels = {"example.com/company": ctx.values["company"], "example.com/cost-centre": parent["spec"]["costCentre"]}
    for child in children:
        child["metadata"].setdefault("labels", {}).update(labels)
    return children
