# A pull request in the making: rendered/ is from before the ingress class changed and vision lost a volume.
version: 1
values:
  domain: example.com
  ingress: {className: contour}
  apps:
    jupyter: {service: jupyter, port: 8888}
    mlflow: {service: mlflow, port: 5000}
environments:
  prod: {}
