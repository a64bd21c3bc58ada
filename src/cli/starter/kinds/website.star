"""Expands a Website. Its `spec` has passed the schema, and has the defaults filled in."""

def expand(parent, ctx):
    name, spec = parent["metadata"]["name"], parent["spec"]
    labels = {"app.kubernetes.io/name": name}

    # A child without a namespace takes its parent's.
    def child(api_version, kind, spec):
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": labels}, "spec": spec}

    container = {
        "name": "web",
        "image": spec["image"],
        "ports": [{"name": "http", "containerPort": spec["port"]}],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    backend = {"service": {"name": name, "port": {"number": 80}}}
    return [
        child("apps/v1", "Deployment", {
            "replicas": spec["replicas"],
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        }),
        child("v1", "Service", {"selector": labels, "ports": [{"port": 80, "targetPort": "http"}]}),
        child("networking.k8s.io/v1", "Ingress", {
            "ingressClassName": ctx.values["ingress"]["className"],
            "rules": [{
                "host": "%s.%s" % (name, ctx.values["domain"]),
                "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]},
            }],
        }),
    ]
