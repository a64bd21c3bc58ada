"""A typed kind in front of a chart: its one child is a HelmChart, which is expanded in turn."""

MEBIBYTES = {"small": 64, "large": 1024}

def expand(parent, ctx):
    return [{
        "apiVersion": "beget.dev/v1",
        "kind": "HelmChart",
        "metadata": {"name": parent["metadata"]["name"]},
        "spec": {"chart": "charts/cache", "values": {"maxBytes": MEBIBYTES[parent["spec"]["size"]] * 1024 * 1024}},
    }]
