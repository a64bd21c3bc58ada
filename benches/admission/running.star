"""A Tenant whose apps run. With `isGuarded`, it has Pod Security and a quota; without, it has neither."""

load("tenant.star", expand_tenant = "expand")

def deployment(app, metadata):
    container = {
        "name": app,
        "image": "registry.example.com/apps/%s:1.4.2" % app,
        "ports": [{"name": "http", "containerPort": 8080}],
        "env": [{"name": "TENANT", "value": metadata["namespace"]}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
        "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"memory": "1Gi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "home", "mountPath": "/home"}],
    }
    pod = {
        "serviceAccountName": "workload",
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [{"name": "home", "persistentVolumeClaim": {"claimName": "home"}}],
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {
        "replicas": 2,
        "selector": {"matchLabels": {"app": app}},
        "template": {"metadata": {"labels": dict(metadata["labels"], app = app)}, "spec": pod},
    }}

def service(app, metadata):
    spec = {"selector": {"app": app}, "ports": [{"port": 80, "targetPort": "http"}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}

def guard(child):
    if child["kind"] == "Namespace":
        child["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] = "restricted"
    if child["kind"] == "ResourceQuota":
        child["spec"]["hard"].update({
            "limits.memory": "32Gi",
            "requests.storage": "8Ti",
            "pods": "20",
            "services": "10",
            "persistentvolumeclaims": "5",
            "count/deployments.apps": "10",
        })

def expand(parent, ctx):
    name, spec = parent["metadata"]["name"], parent["spec"]
    children = expand_tenant(parent, ctx)
    if ctx.values["isGuarded"]:
        for child in children:
            guard(child)
    else:
        children = [child for child in children if child["kind"] != "ResourceQuota"]
    labels = {"bench.example.com/tenant": name, "bench.example.com/owner": spec["owner"]}
    for app in spec["apps"]:
        metadata = {"name": app, "namespace": name, "labels": labels}
        children += [deployment(app, metadata), service(app, metadata)]
    return children
